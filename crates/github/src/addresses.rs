//! Where GitHub is: github.com, or an Enterprise Server.

const WEB: &str = "https://github.com";
const API: &str = "https://api.github.com";
const ISSUER: &str = "https://token.actions.githubusercontent.com";
const ENTERPRISE_API: &str = "/api/v3";

/// None ends in a slash.
#[derive(Clone, Debug, PartialEq)]
pub struct Addresses {
    pub web: String,
    pub api: String,
    /// Of Actions' OIDC tokens.
    pub issuer: String,
}

impl Addresses {
    /// Those that are not given follow from the others.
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

    /// With a repository's number, this tells it from every other.
    pub fn host(&self) -> &str {
        let place = self.web.split_once("://").map_or(&*self.web, |(_, place)| place);
        place.split([':', '/']).next().unwrap_or(place)
    }

    /// Whether GitHub's credentials may be sent to it.
    pub fn serves(&self, clone_url: &str) -> bool {
        clone_url.strip_prefix(&self.web).is_some_and(|path| path.starts_with('/'))
    }
}
