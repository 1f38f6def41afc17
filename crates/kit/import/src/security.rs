//! Which secrets an operation is sent with. They are the server's own, never its caller's.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use kit_tasks::generator::http::{Auth, Credential};
use serde_json::Value;

use crate::document::{Document, entries, items};
use crate::naming::snake_case;
use crate::operation::Operation;
use crate::parameter::{Location, parameters};

pub struct Security<'a> {
    document: &'a Document,
    /// The variable for each way of sending a secret that the document uses.
    pub variables: BTreeMap<Auth, String>,
    /// How the variable of `--secret` is sent.
    pub auth_of_secret: Option<Auth>,
    auth: Option<Auth>,
    /// Whether any operation says which schemes it needs. Some documents only define them.
    is_declared: bool,
}

impl<'a> Security<'a> {
    /// `earlier` has the variables of the last import, by the text of their `Auth`.
    pub fn new(
        document: &'a Document,
        operations: &[Operation],
        prefix: &str,
        secret: Option<String>,
        auth: Option<Auth>,
        earlier: &BTreeMap<String, String>,
    ) -> Self {
        let mut owners = operations.iter().map(|operation| operation.node).chain([&document.root]);
        let is_declared = owners.any(|owner| !items(&owner["security"]).is_empty());
        let mut security = Self { document, variables: BTreeMap::new(), auth_of_secret: None, auth, is_declared };
        let mut used: Vec<Auth> = operations.iter().flat_map(|one| security.forms(one).unwrap_or_default()).collect();
        used.sort_by_key(|auth| (rank(auth), auth.clone()));
        used.dedup();

        // A variable keeps its meaning when the document gains a scheme.
        let kept = used.iter().filter_map(|auth| Some((auth.clone(), earlier.get(&auth.to_string())?.clone())));
        security.variables = kept.collect();
        if let Some(secret) = secret {
            let holder = used.iter().find(|auth| security.variables.get(auth) == Some(&secret));
            let auth = holder.or(used.first()).cloned().or_else(|| security.best_defined()).unwrap_or(Auth::Bearer);
            security.variables.insert(auth.clone(), secret);
            security.auth_of_secret = Some(auth);
        }
        for auth in used {
            let free = free_variable(prefix, &auth, &security.variables);
            security.variables.entry(auth).or_insert(free);
        }
        security
    }

    pub fn credentials(&self, operation: &Operation) -> Result<Vec<Credential>> {
        let mut forms = self.forms(operation)?;
        if forms.is_empty() && !is_open(operation) {
            forms.extend(self.auth_of_secret.clone());
        }
        Ok(forms.into_iter().map(|auth| Credential { secret: self.variables[&auth].clone(), auth }).collect())
    }

    /// Whether the document has a key in `Authorization` that is being taken for a bearer token.
    pub fn guesses_bearer(&self) -> bool {
        let is_key =
            |scheme: &Value| scheme["name"].as_str().is_some_and(|name| name.eq_ignore_ascii_case("authorization"));
        self.auth.is_none() && entries(self.schemes()).any(|(_, scheme)| is_key(scheme))
    }

    /// How the document, or `--auth`, has the operation's secrets sent.
    fn forms(&self, operation: &Operation) -> Result<Vec<Auth>> {
        if is_open(operation) {
            return Ok(Vec::new());
        }
        let mut forms = match &self.auth {
            Some(auth) => vec![auth.clone()],
            None => self.required(operation)?,
        };
        let has_header = || {
            let parameters = parameters(self.document, operation).unwrap_or_default();
            parameters.iter().any(|parameter| parameter.is(Location::Header, "authorization"))
        };
        if forms.is_empty() && has_header() {
            forms.push(self.best_defined().unwrap_or(Auth::Bearer));
        }
        Ok(forms)
    }

    /// The best of the ways in that the document offers. Each way may need several secrets.
    fn required(&self, operation: &Operation) -> Result<Vec<Auth>> {
        if !self.is_declared {
            return Ok(Vec::from_iter(self.best_defined()));
        }
        let offers = items(operation.node.get("security").unwrap_or(&self.document.root["security"]));
        let (mut usable, mut refusal) = (Vec::new(), None);
        for offer in offers {
            match entries(offer).map(|(name, _)| self.form(name)).collect::<Result<Vec<Auth>>>() {
                Ok(forms) => usable.push(one_of_each(forms)),
                Err(error) => refusal = Some(error),
            }
        }
        match (
            usable.into_iter().min_by_key(|forms| (forms.is_empty(), forms.len(), forms.iter().map(rank).min())),
            refusal,
        ) {
            (None, Some(error)) => bail!("{error}. Add --auth to say how the secret is sent"),
            (best, _) => Ok(best.unwrap_or_default()),
        }
    }

    fn best_defined(&self) -> Option<Auth> {
        entries(self.schemes()).filter_map(|(name, _)| self.form(name).ok()).min_by_key(rank)
    }

    fn schemes(&self) -> &'a Value {
        let root = &self.document.root;
        let schemes = root.get("securityDefinitions").unwrap_or(&root["components"]["securitySchemes"]);
        self.document.resolve(schemes).unwrap_or(&Value::Null)
    }

    fn form(&self, scheme_name: &str) -> Result<Auth> {
        let scheme = self.document.resolve(&self.schemes()[scheme_name])?;
        let word = |key: &str| scheme[key].as_str().unwrap_or_default().to_lowercase();
        let name = scheme["name"].as_str().unwrap_or_default();
        let form = match (word("type").as_str(), word("scheme").as_str()) {
            ("oauth2" | "openidconnect", _) | ("http", "bearer") => Some(Auth::Bearer),
            ("basic", _) | ("http", "basic") => Some(Auth::Basic),
            // Swagger 2.0 has no other way to describe a bearer token.
            ("apikey", _) if word("in") == "header" && word("name") == "authorization" => Some(Auth::Bearer),
            ("apikey", _) => Auth::parse(&format!("{}:{name}", word("in"))).ok(),
            _ => None,
        };
        form.with_context(|| format!("its security scheme `{scheme_name}` is not defined, or not supported"))
    }
}

/// An empty list on the operation says that it is open to all.
fn is_open(operation: &Operation) -> bool {
    operation.node["security"].as_array().is_some_and(Vec::is_empty)
}

/// Such as `SHOP_TOKEN`, or `SHOP_HEADER_TOKEN` if another secret has that name.
fn free_variable(prefix: &str, auth: &Auth, taken: &BTreeMap<Auth, String>) -> String {
    let (place, words) = match auth {
        Auth::Bearer => ("BEARER", "token".into()),
        Auth::Basic => ("BASIC", "credentials".into()),
        Auth::Header(name) => ("HEADER", snake_case(name)),
        Auth::Query(name) => ("QUERY", snake_case(name)),
        Auth::Cookie(name) => ("COOKIE", snake_case(name)),
    };
    // It must not become the name of a base URL's setting.
    let words = if words.is_empty() || words.ends_with("url") { format!("{words}_key") } else { words };
    let ending = words.trim_start_matches("x_").trim_start_matches('_').to_uppercase();
    let ending = ending.strip_prefix(&format!("{prefix}_")).unwrap_or(&ending);
    let with_place = format!("{prefix}_{place}_{ending}");
    let numbered = (2..).map(|number| format!("{with_place}_{number}"));
    let mut names = [format!("{prefix}_{ending}"), with_place.clone()].into_iter().chain(numbered);
    names.find(|name| taken.values().all(|other| other != name)).unwrap_or_default()
}

/// A token is preferred to a password, and anything to a secret in the URL, which servers log.
fn rank(auth: &Auth) -> u8 {
    match auth {
        Auth::Bearer => 0,
        Auth::Header(_) => 1,
        Auth::Basic => 2,
        Auth::Cookie(_) => 3,
        Auth::Query(_) => 4,
    }
}

/// A request has one `Authorization` header, however many schemes ask for it.
fn one_of_each(mut forms: Vec<Auth>) -> Vec<Auth> {
    forms.sort();
    forms.dedup();
    if forms.contains(&Auth::Bearer) {
        forms.retain(|auth| *auth != Auth::Basic);
    }
    forms
}
