//! Finds the server's issuer, and decides whether it may be used.

use anyhow::{Context, Error, Result, anyhow, ensure};
use kit_project::address::is_secure;
use reqwest::Url;
use rmcp::transport::auth::{AuthError, AuthorizationManager, AuthorizationMetadata, InMemoryCredentialStore};

use crate::sign_in::request::Request;
use crate::sign_in::store::Record;

pub struct Issuer {
    pub manager: AuthorizationManager,
    pub metadata: AuthorizationMetadata,
    /// Where `manager` keeps the tokens.
    pub credentials: InMemoryCredentialStore,
}

impl Issuer {
    /// `earlier` is the last sign-in at this server.
    pub async fn discover(request: &Request, earlier: Option<&Record>) -> Result<Self> {
        require_https(&request.url)?;
        let mut manager = match &request.client.issuer {
            None => AuthorizationManager::new(&request.url).await?,
            // Both checks guard against a server that names an issuer of its choice, which this one cannot.
            Some(issuer) => {
                let mut manager = AuthorizationManager::new_allowing_private_addresses(&request.url).await?;
                manager.set_allow_missing_response_issuer(true);
                manager.set_expected_issuer(issuer)?;
                manager
            }
        };
        let found = manager.resolve_metadata_from_challenge(request.challenge.as_deref()).await.map_err(explain)?;
        ensure!(
            found.source.is_discovered(),
            "the server names no OAuth issuer, so there is nowhere to sign in. If it wants a token, name its variable \
             with --token-env."
        );
        let (metadata, credentials) = (found.metadata, InMemoryCredentialStore::new());
        let endpoints = [&metadata.authorization_endpoint, &metadata.token_endpoint];
        endpoints.into_iter().chain(&metadata.registration_endpoint).try_for_each(|url| require_https(url))?;
        manager.set_metadata(metadata.clone());
        manager.set_credential_store(credentials.clone());
        let issuer = Self { manager, metadata, credentials };
        if let Some(earlier) = earlier {
            issuer.refuse_another_issuers_client(request, earlier)?;
        }
        Ok(issuer)
    }

    pub fn name(&self) -> &str {
        self.metadata.issuer.as_deref().unwrap_or(&self.metadata.token_endpoint)
    }

    fn refuse_another_issuers_client(&self, request: &Request, earlier: &Record) -> Result<()> {
        let Some(id) = &request.client.client_id else { return Ok(()) };
        // A client metadata document works with every issuer.
        let is_portable = id.starts_with("https://") && request.client_secret.is_none();
        let has_moved = earlier.client.client_id.as_ref() == Some(id) && earlier.issuer != self.name();
        ensure!(
            !has_moved || is_portable || request.client.issuer.is_some(),
            "the server now names the issuer {}, but the client `{id}` belongs to {}. If you expected that, run \
             `cargo mcp logout` and sign in again.",
            self.name(),
            earlier.issuer
        );
        Ok(())
    }
}

/// Adds the next step to those of rmcp's errors that have one.
pub fn explain(error: AuthError) -> Error {
    let advice = match &error {
        AuthError::RegistrationFailed(_) => "Register a client with the issuer yourself, and name it with --client-id.",
        AuthError::AuthorizationServersUnavailable { .. } | AuthError::DiscoveryRequestFailed { .. } => {
            "Check that the issuer is up. If it is on a private network, name it with --issuer."
        }
        AuthError::AuthorizationServerMissingIssuer { .. } => {
            "If you trust the issuer, and its sign-in page is on another domain, name it with --issuer."
        }
        AuthError::ProtectedResourceMetadataInvalid { .. } => "Give the URL exactly as the server itself does.",
        AuthError::TokenExchangeFailed(_) | AuthError::ClientCredentialsError(_) => {
            "Check the client's id and secret, and the scopes."
        }
        AuthError::TokenRefreshFailed(_) => "Try again, or run `cargo mcp login` again.",
        _ => "",
    };
    anyhow!(format!("cannot sign in: {:#}. {advice}", Error::from(error)).trim_end().to_owned())
}

fn require_https(address: &str) -> Result<()> {
    let url = Url::parse(address).with_context(|| format!("the issuer gives {address:?}, which is not a URL"))?;
    ensure!(
        is_secure(url.scheme(), url.host_str()),
        "cannot sign in: {url} is neither https nor on this machine, so others could read the tokens."
    );
    Ok(())
}
