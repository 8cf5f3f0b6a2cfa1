//! PLAIN (RFC 4616): one message, and no state.

use super::settings::Login;

/// The authorisation id in front stays empty, so the client acts as the user that it logs in as.
pub(super) fn message(login: &Login) -> Vec<u8> {
    format!("\0{}\0{}", login.user, login.password.expose()).into_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_of_rfc_4616() {
        assert_eq!(message(&Login::new("tim", "tanstaaftanstaaf")), b"\0tim\0tanstaaftanstaaf");
    }
}
