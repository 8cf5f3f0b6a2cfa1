//! What the list and the docs say is true.

use std::{env, fs};

use klamm::Properties;

use crate::support::{assert_same, build, build_producer};

const DOC: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/settings.md");
const MARK: &str = "<!-- The rest of this page is generated. -->\n\n";

/// The names and the default of each setting.
fn settings() -> Vec<(Vec<String>, String)> {
    let markdown = Properties::reference().markdown().replace('`', "");
    let row = |line: &str| match line.strip_prefix("| ")?.split(" | ").collect::<Vec<_>>()[..] {
        [names, default, _] if names != "Property" => {
            Some((names.split(", ").map(str::to_owned).collect(), default.to_owned()))
        }
        _ => None,
    };
    markdown.lines().take_while(|line| *line != "### Ignored").filter_map(row).collect()
}

#[test]
fn the_page_is_up_to_date() {
    let page = fs::read_to_string(DOC).unwrap().replace("\r\n", "\n");
    let (prose, _) = page.split_once(MARK).unwrap();
    let expected = format!("{prose}{MARK}{}", Properties::reference().markdown());
    if env::var_os("KLAMM_UPDATE_DOCS").is_some() {
        return fs::write(DOC, expected).unwrap();
    }
    assert!(page == expected, "run this test with KLAMM_UPDATE_DOCS=1 to update docs/settings.md");
}

#[test]
fn a_listed_default_changes_nothing() {
    let settings = settings();
    assert!(settings.len() > 40);
    for (names, default) in settings.iter().filter(|(_, default)| !default.is_empty()) {
        for name in names {
            let protocol = if name.contains("ssl.") { "SSL" } else { "PLAINTEXT" };
            let start = if name == "security.protocol" {
                String::new()
            } else {
                format!("security.protocol={protocol}\n")
            };
            let text = format!("{start}{name}={default}");
            assert_same(build(&text), build(&start).unwrap());
            assert_same(build_producer(&text), build_producer(&start).unwrap());
        }
    }
}

#[test]
fn the_list_has_every_setting_and_fits_a_terminal() {
    let list = Properties::reference().to_string();
    for (names, _) in settings() {
        assert!(list.lines().any(|line| line.starts_with(&names.join(", "))), "{names:?}");
    }
    assert_eq!(list.lines().find(|line| line.len() > 80), None);
}
