//! Holds `docs/ledger.md` against the code.

use xchaind::ledger::scenario::Scenario;
use xchaind::ledger::support;

use crate::memory::run_scenario;

const MANUAL: &str = include_str!("../../docs/ledger.md");

#[test]
fn the_table_of_actions_is_what_the_dispatcher_does() {
    let table = MANUAL
        .lines()
        .skip_while(|line| !line.starts_with("| Action |"))
        .skip(2);
    let cells = |line: &str| {
        Vec::from_iter(
            line.split('|')
                .skip(1)
                .take(3)
                .map(|cell| cell.trim().to_owned()),
        )
    };
    let documented = Vec::from_iter(table.take_while(|line| line.starts_with('|')).map(cells));

    let list = |versions: &[u8]| Vec::from_iter(versions.iter().map(u8::to_string)).join(", ");
    let dispatched = support().into_iter().map(|action| {
        let halts = if action.versions.is_empty() {
            "all".into()
        } else {
            list(&action.halting_versions)
        };
        vec![action.action.to_owned(), list(&action.versions), halts]
    });
    assert_eq!(documented, Vec::from_iter(dispatched));
}

#[test]
fn the_example_scenario_meets_its_expectations() {
    let json = MANUAL
        .split("```json")
        .nth(1)
        .and_then(|rest| rest.split("```").next())
        .unwrap();
    let scenario: Scenario = serde_json::from_str(json).unwrap();
    assert!(!scenario.expect.statuses.is_empty());
    let outcome = run_scenario(&scenario).unwrap().outcome();
    assert_eq!(outcome.differences(&scenario.expect), [""; 0]);
}
