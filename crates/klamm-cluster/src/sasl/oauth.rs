//! OAUTHBEARER (RFC 7628), with Kafka's extensions (KIP-342).

use super::Token;

const SEPARATOR: char = '\x01';

pub(crate) struct OAuthBearer {
    /// The JSON in which the broker said what is wrong with the token.
    complaint: Option<String>,
}

impl OAuthBearer {
    /// An error never quotes the token or an extension, since either may be secret.
    pub(super) fn start(token: &Token) -> Result<(Self, Vec<u8>), &'static str> {
        let value = token.value.expose();
        if value.is_empty() || !value.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("the token must be ASCII without spaces, and not empty");
        }
        let mut message = format!("n,,{SEPARATOR}auth=Bearer {value}{SEPARATOR}");
        for (key, value) in &token.extensions {
            let value = value.expose();
            if key.is_empty() || key == "auth" || !key.bytes().all(|b| b.is_ascii_alphabetic()) {
                return Err("an extension's key must be ASCII letters, and not \"auth\"");
            }
            if value.is_empty()
                || !value.bytes().all(|b| b.is_ascii_graphic() || b" \t\r\n".contains(&b))
            {
                return Err("an extension's value must be printable ASCII, and not empty");
            }
            message += &format!("{key}={value}{SEPARATOR}");
        }
        message.push(SEPARATOR);
        Ok((Self { complaint: None }, message.into_bytes()))
    }

    pub(super) fn handle(&mut self, answer: &[u8]) -> Result<Option<Vec<u8>>, String> {
        match self.complaint.take() {
            // The broker should have answered the acknowledgement with an error code.
            Some(complaint) => Err(complaint),
            None if answer.is_empty() => Ok(None),
            // Section 3.2.3: a complaint is acknowledged before the exchange fails.
            None => {
                self.complaint = Some(String::from_utf8_lossy(answer).into_owned());
                Ok(Some(vec![SEPARATOR as u8]))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKEN: &str = "vF9dft4qmTc2Nvb3RlckBhbHRhdmlzdGEuY29tCg==";

    /// Section 4.1, without the authorisation id, and with the pairs in the order that Kafka needs.
    #[test]
    fn the_example_of_rfc_7628() {
        let token =
            Token::new(TOKEN).extension("port", "143").extension("host", "server.example.com");
        let (mut oauth, first) = OAuthBearer::start(&token).unwrap();
        let expected =
            format!("n,,\x01auth=Bearer {TOKEN}\x01host=server.example.com\x01port=143\x01\x01");
        assert_eq!(first, expected.as_bytes());
        assert_eq!(oauth.handle(b""), Ok(None));
    }

    #[test]
    fn a_complaint_is_acknowledged_and_never_ends_in_success() {
        let complaint = r#"{"status":"invalid_token"}"#;
        let (mut oauth, _) = OAuthBearer::start(&Token::new(TOKEN)).unwrap();
        assert_eq!(oauth.handle(complaint.as_bytes()), Ok(Some(vec![1])));
        assert_eq!(oauth.handle(b""), Err(complaint.to_owned()));
    }

    #[test]
    fn nothing_can_add_a_pair_to_the_message() {
        let tokens = ["", "a b", "a\x01b=c"].map(Token::new);
        let pairs = [("auth", "x"), ("", "x"), ("a=b", "x"), ("a", ""), ("a", "x\x01b=c")];
        let extended = pairs.map(|(key, value)| Token::new(TOKEN).extension(key, value));
        assert!(tokens.iter().chain(&extended).all(|token| OAuthBearer::start(token).is_err()));
    }
}
