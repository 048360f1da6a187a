//! The round trips to GitHub in Chromium, which enforces the pages' rules on forms and cookies.

use serde_json::json;

use super::{PULL, Story};
use crate::pages::browser::{assert_fits_a_phone, click, in_browser, press, shown, sign_in, type_into};

#[tokio::test]
async fn the_app_is_made_and_a_maintainer_signs_in_approves_and_acknowledges() {
    in_browser(async |browser| {
        let story = Story::without_app("", &[], &[("PHOTOFINISH_GITHUB_TOKEN", "")]).await;
        let github = story.github();
        sign_in(&browser, &story.service.url, "/setup").await;
        type_into(&browser, "input[name=organization]", "acme\n").await;
        shown(&browser, "Create the App on GitHub").await;
        click(&browser, "main button.primary").await;
        shown(&browser, "Choose the repositories").await;
        github.install(Some("acme")).await;
        story.until_status("", 200).await;
        let head = story.commit(json!({"a": 200, "b": 100}));
        github.open(1, "stranger", &head).await;
        github.check(&head, "action_required", "Awaiting approval").await;

        browser.delete_all_cookies().await.unwrap();
        browser.goto(&story.url(&format!("/login?next={PULL}"))).await.unwrap();
        github.world().visitor = "maintainer".to_owned();
        click(&browser, "main a.button").await;
        shown(&browser, &format!("Approve {}", &head[..7])).await;
        click(&browser, "form[action*=approve] button").await;
        shown(&browser, "Acknowledge").await;
        assert_fits_a_phone(&browser).await;
        press(&browser, "Acknowledge…").await;
        type_into(&browser, "#reason", "It buys a smaller file").await;
        press(&browser, "Accept this result").await;
        shown(&browser, "It buys a smaller file").await;
        github.check(&head, "success", "Acknowledged").await;
        github.command(1, "/photofinish withdraw").await;
        github.check(&head, "failure", "1 regression").await;
    })
    .await;
}
