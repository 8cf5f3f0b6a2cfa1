//! `klamm completions`.

use crate::klamm;

#[test]
fn each_shell_is_offered_the_commands_and_flags_but_nothing_hidden() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = klamm(&format!("completions {shell}")).text();
        let words = ["metadata", "passes", "jsonl", "verbose", "demo-broker", "kcat-config"];
        let offered = words.map(|it| script.contains(it));
        assert_eq!(offered, [true, true, true, true, false, false], "{shell}");
    }
    klamm("completions csh").run().fails(2, &["bash"]);
}
