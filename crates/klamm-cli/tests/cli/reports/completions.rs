//! `klamm completions`.

use crate::klamm;

#[test]
fn each_shell_is_offered_the_commands_and_flags_but_no_hidden_command() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = klamm(&format!("completions {shell}")).text();
        let words = ["metadata", "passes", "jsonl", "verbose", "demo-broker"];
        assert_eq!(words.map(|it| script.contains(it)), [true, true, true, true, false], "{shell}");
    }
    klamm("completions csh").run().fails(2, &["bash"]);
}
