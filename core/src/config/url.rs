//! From what a user types to the address that is posted to.

use super::Api;
use crate::{Error, Result};

#[derive(Clone, PartialEq, Eq)]
pub struct Url {
    secure: bool,
    /// Host and port, in lower case.
    authority: String,
    path: String,
    /// With its `?`. It can hold a key, so it is never shown.
    query: String,
}

impl Url {
    pub fn parse(text: &str) -> Result<Self> {
        let invalid = |fault: &str| {
            let message = format!("The base URL {fault}. Write it like http://localhost:11434/v1.");
            Error::usage("bad-url", message)
        };
        let text = text.trim().split('#').next().unwrap_or_default();
        let (scheme, rest) = text.split_once("://").unwrap_or_default();
        let secure = scheme.eq_ignore_ascii_case("https");
        if !secure && !scheme.eq_ignore_ascii_case("http") {
            return Err(invalid("does not start with http:// or https://"));
        }
        let (rest, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        if authority.contains('@') {
            return Err(invalid("holds a user name or password, where only the API key may carry a secret"));
        }
        // Stricter than a browser, so that the host that a key is matched to is the host that gets it.
        let plain = |c: char| c.is_ascii_alphanumeric() || "-._:[]".contains(c);
        if authority.is_empty() || !authority.chars().all(plain) || text.contains(char::is_whitespace) {
            return Err(invalid("has no valid host name, or holds a space"));
        }
        let default_port = if secure { ":443" } else { ":80" };
        let url = Self {
            secure,
            authority: authority.strip_suffix(default_port).unwrap_or(authority).to_ascii_lowercase(),
            path: path.trim_end_matches('/').to_owned(),
            query: query.to_owned(),
        };
        match url.authority[url.host().len()..].strip_prefix(':').map(str::parse::<u16>) {
            Some(Err(_)) => Err(invalid("has a port that is not a number up to 65535")),
            _ => Ok(url),
        }
    }

    pub fn host(&self) -> &str {
        match self.authority.rsplit_once(':') {
            Some((host, port)) if !port.ends_with(']') => host,
            _ => &self.authority,
        }
    }

    pub fn origin(&self) -> String {
        format!("{}://{}", if self.secure { "https" } else { "http" }, self.authority)
    }

    pub fn is_secure(&self) -> bool {
        self.secure
    }

    pub fn is_loopback(&self) -> bool {
        let host = self.host();
        host == "localhost"
            || host == "[::1]"
            || host.parse::<std::net::Ipv4Addr>().is_ok_and(|ip| ip.is_loopback())
    }

    pub fn is_azure(&self) -> bool {
        [".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com"]
            .iter()
            .any(|suffix| self.host().ends_with(suffix))
    }

    /// The format to assume when none is named.
    pub(super) fn likely_api(&self) -> Api {
        match self.host() == "api.anthropic.com" || self.path.ends_with("/messages") {
            true => Api::Anthropic,
            false => Api::OpenAi,
        }
    }

    /// Completes a base URL. A full endpoint is left as it is.
    pub(super) fn for_api(mut self, api: Api) -> Self {
        let path = &self.path;
        let missing = match api {
            Api::OpenAi if path.ends_with("/chat/completions") => "",
            Api::OpenAi if path.is_empty() => "/v1/chat/completions",
            Api::OpenAi => "/chat/completions",
            Api::Anthropic if path.ends_with("/messages") => "",
            Api::Anthropic if path.ends_with("/v1") => "/messages",
            Api::Anthropic => "/v1/messages",
        };
        self.path.push_str(missing);
        self
    }

    /// The whole address, to post to. Messages use `Display`, which leaves out the query.
    pub fn with_query(&self) -> String {
        format!("{self}{}", self.query)
    }

    /// Values in the query whose names suggest a credential.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let pairs = self.query.split(['?', '&']).filter_map(|pair| pair.split_once('='));
        pairs
            .filter(|(name, _)| {
                ["key", "token", "sig", "code"].iter().any(|w| name.to_ascii_lowercase().contains(w))
            })
            .map(|(_, value)| value)
    }
}

impl std::fmt::Display for Url {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.origin(), self.path)
    }
}
