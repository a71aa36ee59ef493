//! `xchaind doctor`: looks at everything that the node depends on, and changes nothing.

mod chains;
mod machine;
mod outside;
mod storage;

use std::fmt::Display;

use anyhow::ensure;
use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, join_all};
use serde::Serialize;
use serde_json::json;

use super::ConfigFile;
use super::output::{Output, printable};
use crate::config::Config;
use crate::limits::operator::CHECK_TIMEOUT;

#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    file: ConfigFile,
}

/// A warning or a failure says what to change.
#[derive(Serialize)]
#[serde(tag = "status", content = "detail", rename_all = "lowercase")]
enum Finding {
    Ok(String),
    Warn(String),
    Fail(String),
}

#[derive(Serialize)]
struct Report {
    check: String,
    #[serde(flatten)]
    finding: Finding,
}

/// They run side by side, each with a deadline.
#[derive(Default)]
struct Checks<'a>(Vec<LocalBoxFuture<'a, Report>>);

impl<'a> Checks<'a> {
    fn add(
        &mut self,
        name: impl Display,
        check: impl Future<Output = anyhow::Result<Finding>> + 'a,
    ) {
        let name = name.to_string();
        let reporting = tokio::time::timeout(CHECK_TIMEOUT, check).map(|outcome| Report {
            check: name,
            finding: match outcome {
                Ok(Ok(finding)) => finding,
                Ok(Err(error)) => Finding::Fail(format!("{error:#}")),
                Err(_) => Finding::Fail(format!(
                    "no answer in {CHECK_TIMEOUT:?}; check its address, and that it is not overloaded"
                )),
            },
        });
        self.0.push(reporting.boxed_local());
    }
}

impl Doctor {
    pub async fn execute(self, output: &Output) -> anyhow::Result<()> {
        let config = self.file.load();
        let mut checks = Checks::default();
        checks.add("configuration", async {
            let config = config.as_ref().map_err(|it| anyhow::anyhow!("{it:#}"))?;
            let (file, chains) = (self.file.config.display(), config.chain_names());
            Ok(Finding::Ok(format!("{file}: {chains}")))
        });
        if let Ok(config) = &config {
            examine(config, &mut checks);
        }
        let reports = join_all(checks.0).await;
        let is_failure = |report: &&Report| matches!(report.finding, Finding::Fail(_));
        let failed = Vec::from_iter(reports.iter().filter(is_failure).map(|it| &*it.check));

        let width = reports.iter().map(|it| it.check.len()).max().unwrap_or(0);
        let lines = reports.iter().map(|Report { check, finding }| {
            let (status, detail) = match finding {
                Finding::Ok(detail) => ("ok", detail),
                Finding::Warn(detail) => ("warn", detail),
                Finding::Fail(detail) => ("FAIL", detail),
            };
            format!("{status:<6}{check:<width$}  {}", printable(detail))
        });
        let result = json!({ "ok": failed.is_empty(), "checks": reports });
        output.lines(lines, &result)?;
        ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
        Ok(())
    }
}

fn examine<'a>(config: &'a Config, checks: &mut Checks<'a>) {
    machine::examine(config, checks);
    storage::examine(config, checks);
    outside::examine(config, checks);
    for plan in &config.chains {
        chains::examine(plan, config, checks);
    }
}
