conformance!(handshake_request: sasl_handshake::SaslHandshakeRequest, new 0..=1, {
    mechanism = "PLAIN",
});

conformance!(handshake_response: sasl_handshake::SaslHandshakeResponse, new 0..=1, {
    error_code = 33,
    mechanisms = ["SCRAM-SHA-256", "OAUTHBEARER"],
});

conformance!(authenticate_request: sasl_authenticate::SaslAuthenticateRequest, new 0..=2, {
    auth_bytes = "\0alice\0secret",
});

conformance!(authenticate_response: sasl_authenticate::SaslAuthenticateResponse, new 0..=2, {
    error_code = 58,
    error_message = "wrong password",
    auth_bytes = "e=other-error",
    session_lifetime_ms [1..] = 1,
});

conformance!(authenticate_success: sasl_authenticate::SaslAuthenticateResponse, new 0..=2, {
    error_message = null,
});
