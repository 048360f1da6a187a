//! Where GitHub is: github.com, or an Enterprise Server.

const WEB: &str = "https://github.com";
const API: &str = "https://api.github.com";
const ISSUER: &str = "https://token.actions.githubusercontent.com";
const ENTERPRISE_API: &str = "/api/v3";

/// GitHub's addresses. None ends in a slash.
#[derive(Clone, Debug, PartialEq)]
pub struct Addresses {
    pub web: String,
    pub api: String,
    /// The issuer of Actions' OIDC tokens.
    pub issuer: String,
}

impl Addresses {
    /// An address that is not given is derived from the others.
    pub fn new(web: Option<String>, api: Option<String>, issuer: Option<String>) -> Self {
        let of_api =
            api.as_deref().filter(|api| *api != API).map(|api| api.trim_end_matches(ENTERPRISE_API).to_owned());
        let web = web.or(of_api).unwrap_or_else(|| WEB.to_owned());
        let usual = |public: &str, path: &str| if web == WEB { public.to_owned() } else { format!("{web}{path}") };
        Self {
            api: api.unwrap_or_else(|| usual(API, ENTERPRISE_API)),
            issuer: issuer.unwrap_or_else(|| usual(ISSUER, "/_services/token")),
            web,
        }
    }

    /// The host name. Together with GitHub's id of a repository, it identifies that repository.
    pub fn host(&self) -> &str {
        let place = self.web.split_once("://").map_or(&*self.web, |(_, place)| place);
        place.split([':', '/']).next().unwrap_or(place)
    }

    /// Whether `clone_url` is on this GitHub, so that its credentials may be sent there.
    pub fn serves(&self, clone_url: &str) -> bool {
        clone_url.strip_prefix(&self.web).is_some_and(|path| path.starts_with('/'))
    }
}
