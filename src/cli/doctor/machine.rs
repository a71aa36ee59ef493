//! The data directory, its disk, and the listeners.

use std::net::TcpListener;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use indicatif::HumanBytes;
use rustix::fs::{Access, access, statvfs};

use super::{Checks, Finding};
use crate::cli::status::{actors, name, running, text};
use crate::config::Config;
use crate::limits::operator::{FULL_DISK_BYTES, LOW_DISK_BYTES};

pub fn examine<'a>(config: &'a Config, checks: &mut Checks<'a>) {
    checks.add("disk", async { disk(&config.data_dir) });
    checks.add("node", node(config));
    if !config.admin_listen.ip().is_loopback() {
        let warning = format!(
            "{} is open to other machines, and reading it needs no token; \
             firewall it, or set admin.listen to 127.0.0.1",
            config.admin_listen
        );
        checks.add("admin listener", async { Ok(Finding::Warn(warning)) });
    }
}

fn disk(data_dir: &Path) -> anyhow::Result<Finding> {
    let data_dir = std::path::absolute(data_dir)?;
    let existing = data_dir.ancestors().find(|path| path.exists());
    let existing = existing.unwrap_or(&data_dir);
    let shown = existing.display();
    ensure!(existing.is_dir(), "{shown} is a file; correct data_dir");
    access(existing, Access::WRITE_OK | Access::EXEC_OK).with_context(|| {
        format!("give this user access to {shown}, or change data_dir, since it cannot be written")
    })?;
    let disk = statvfs(existing).with_context(|| format!("cannot read {shown}"))?;
    let bytes = disk.f_bavail.saturating_mul(disk.f_frsize);
    let free = format!("{} free for {}", HumanBytes(bytes), data_dir.display());
    let low = format!("only {free}; make room, or move data_dir");
    Ok(match bytes {
        ..FULL_DISK_BYTES => Finding::Fail(low),
        FULL_DISK_BYTES..LOW_DISK_BYTES => Finding::Warn(low),
        _ => Finding::Ok(free),
    })
}

/// A stopped node needs its ports; a running one knows best how it is.
async fn node(config: &Config) -> anyhow::Result<Finding> {
    let Err(taken) = ports_are_free(config) else {
        return Ok(Finding::Ok("not running, and its ports are free".into()));
    };
    let Ok(Some(status)) = running(config.admin_listen, Some(config)).await else {
        return Err(taken);
    };
    let first = |state: &str| {
        let actor = actors(&status).find(|actor| actor["state"] == state)?;
        let [role, reason] = ["actor", "reason"].map(|key| text(&actor[key]));
        Some(format!(
            "the {role} of {} is {state}: {reason}",
            name(actor)
        ))
    };
    if let Some(halt) = first("halted") {
        bail!(halt);
    }
    let fine = || Finding::Ok(format!("running, at http://{}/", config.admin_listen));
    Ok(first("waiting").map_or_else(fine, Finding::Warn))
}

fn ports_are_free(config: &Config) -> anyhow::Result<()> {
    let mut listeners = vec![
        ("api.listen", config.api_listen),
        ("admin.listen", config.admin_listen),
    ];
    let trackers = config.chains.iter().flat_map(|chain| &chain.utxo);
    listeners.extend(trackers.map(|tracker| ("utxo_listen", tracker.listen)));
    let hub = config.hub.as_ref().and_then(|hub| hub.listen.as_ref());
    listeners.extend(hub.map(|(address, _)| ("hub.listen", *address)));
    // Each is held, so that two keys with one port show too.
    let mut held = Vec::new();
    for (key, address) in listeners {
        match TcpListener::bind(address) {
            Ok(listener) => held.push(listener),
            Err(error) => {
                bail!("cannot listen on {address}: {error}; stop what uses it, or change {key}")
            }
        }
    }
    Ok(())
}
