//! `login` and `logout`.

use anyhow::{Context, Result, bail};
use clap::Args;

use crate::environment::Environment;
use crate::errors::{Refusal, RpcError, UsageError};
use crate::options::CommonOptions;
use crate::session::Session;
use crate::sign_in::{Account, ClientOptions};
use crate::target::{Endpoint, Target};
use crate::terminal::say;

#[derive(Args)]
pub struct LoginOptions {
    /// Also ask for this scope; can be repeated
    #[arg(long)]
    scope: Vec<String>,
    #[command(flatten)]
    client: ClientOptions,
    #[command(flatten)]
    pub common: CommonOptions,
}

pub async fn login(options: &LoginOptions, environment: &Environment) -> Result<()> {
    let (mut endpoint, account) = choose_server(&options.common, environment).await?;
    // The answer to a request with no token says where to sign in, and for which scopes.
    let challenge = refusal(&endpoint, &options.common).await?.and_then(|refusal| refusal.challenge);
    let scopes = options.scope.iter().flat_map(|scope| scope.split_whitespace()).map(String::from).collect();
    account.sign_in(challenge, options.client.clone(), scopes).await?;

    let token = account.token.get().context("the sign-in left no token")?;
    endpoint.headers.insert("authorization".into(), format!("Bearer {token}"));
    if let Some(refusal) = refusal(&endpoint, &options.common).await? {
        bail!(refusal.after_sign_in());
    }
    Ok(match &account.scopes()?[..] {
        [] => say(format!("Signed in to {}.", endpoint.url)),
        scopes => say(format!("Signed in to {}, asking for the scopes: {}", endpoint.url, scopes.join(" "))),
    }?)
}

pub async fn logout(options: &CommonOptions, environment: &Environment) -> Result<()> {
    let (Endpoint { url, .. }, account) = choose_server(options, environment).await?;
    Ok(say(if account.sign_out()? {
        format!("Signed out of {url}.")
    } else {
        format!("You were not signed in to {url}.")
    })?)
}

/// The server with no token, and the user's account there.
async fn choose_server(options: &CommonOptions, environment: &Environment) -> Result<(Endpoint, Account)> {
    let is_named = options.url.is_some() || options.config.is_some();
    if is_named
        && let Target::Http(mut endpoint) = Target::choose(options, environment).await?
        && let Some(account) = endpoint.account.take()
    {
        endpoint.headers.remove("authorization");
        return Ok((endpoint, account));
    }
    let advice =
        "signing in needs an HTTP server. Name one with --url or --config, and do not give it a token as well.";
    bail!(UsageError(advice.into()))
}

/// Lists the tools, because many servers let anybody connect.
async fn refusal(endpoint: &Endpoint, options: &CommonOptions) -> Result<Option<Refusal>> {
    let target = Target::Http(Endpoint { url: endpoint.url.clone(), headers: endpoint.headers.clone(), account: None });
    let outcome = async {
        let mut session = Session::connect(target, options).await?;
        let listed = session.wait(|| session.mcp.list_tools(None)).await;
        session.disconnect().await;
        listed
    };
    match outcome.await {
        Err(error) if !error.is::<RpcError>() => error.downcast().map(Some),
        _ => Ok(None),
    }
}
