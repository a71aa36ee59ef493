//! Keeps a node busy while `dashboard.js` drives its page in Chromium.

use std::process::Command;
use std::time::Duration;

use serde_json::json;
use xchaind::chain::dev::{DevChain, DevTransaction};

use crate::running;
use crate::support::site::{Backend, Site};

const MARKUP: &str =
    r#"<img src=x onerror="document.title='run'"><b>bold</b> &amp <script>1</script>"#;

#[tokio::test(flavor = "multi_thread")]
async fn the_page_works_in_chromium() {
    let chain = DevChain::start().await.unwrap();
    let site = Site::following(Backend::Sqlite, &chain);
    let issue = format!("ISSUE|0|XCHAIN|1000|1000|0|{MARKUP}|1000");
    chain.mine(&[DevTransaction::action(0, issue)]);
    let (_node, admin) = running(&site, &chain).await;

    let setting = json!({
        "address": format!("http://{admin}/"),
        "tokenFile": site.config.data_dir.join("admin.token"),
        "description": MARKUP,
        "recipient": DevChain::address(1),
    });
    let mut driver = Command::new("node");
    driver.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/operator/dashboard.js"
    ));
    let driver = driver.env("XCHAIND_TEST_DASHBOARD", setting.to_string());
    let mut driver = driver.spawn().expect("node is installed");
    let block = [
        format!("SEND|0|XCHAIN|1|{}", DevChain::address(1)),
        format!("BROADCAST|0|{MARKUP}"),
    ];
    let block = block.map(|action| DevTransaction::action(0, action));
    // The script has a deadline of its own on every wait.
    let status = loop {
        if let Some(status) = driver.try_wait().unwrap() {
            break status;
        }
        let depth = u64::from(chain.tip().height.is_multiple_of(4));
        chain.reorg(depth, &vec![block.to_vec(); depth as usize + 1]);
        tokio::time::sleep(Duration::from_secs(1)).await;
    };
    assert!(status.success());
}
