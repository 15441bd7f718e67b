//! The guide shows what the command prints.

use crate::fixture::printed;

#[test]
fn every_command_in_the_guide_prints_what_it_shows() {
    let guide = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/guide.md")).unwrap();
    let guide = guide.replace("\r\n", "\n");
    let examples: Vec<&str> = guide.split("```console\n$ stiction ").skip(1).collect();
    assert!(examples.len() >= 4);
    for example in examples {
        let (command, shown) = example.split_once("```").unwrap().0.split_once('\n').unwrap();
        assert_eq!(printed(&command.split(' ').collect::<Vec<_>>()), shown, "stiction {command}");
    }
}
