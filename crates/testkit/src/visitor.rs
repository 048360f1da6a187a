//! An HTTP client that keeps cookies and follows redirects, as a browser does.

use std::collections::BTreeMap;

use reqwest::{Method, RequestBuilder, Response};

#[derive(Default)]
pub struct Visitor {
    pub cookies: BTreeMap<String, String>,
}

impl Visitor {
    pub fn request(&self, method: Method, url: &str) -> RequestBuilder {
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).redirect(reqwest::redirect::Policy::none());
        let cookies: Vec<String> = self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        http.build().unwrap().request(method, url).header("cookie", cookies.join("; "))
    }

    pub async fn get(&mut self, url: &str) -> Response {
        self.follow(self.request(Method::GET, url)).await
    }

    pub async fn post(&mut self, url: &str, form: &[(&str, &str)]) -> Response {
        self.follow(self.request(Method::POST, url).form(form)).await
    }

    async fn follow(&mut self, mut request: RequestBuilder) -> Response {
        loop {
            let response = request.send().await.unwrap();
            for cookie in response.headers().get_all("set-cookie") {
                let (name, value) = cookie.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap();
                self.cookies.insert(name.to_owned(), value.to_owned());
            }
            let Some(next) = response.headers().get("location") else { return response };
            request = self.request(Method::GET, response.url().join(next.to_str().unwrap()).unwrap().as_str());
        }
    }
}
