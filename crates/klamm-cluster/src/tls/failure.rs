//! Puts rustls's errors into words that say what to change.

use std::io;

use rustls::{AlertDescription as Alert, CertificateError, InvalidMessage};

use crate::{Error, ErrorKind, Settings, mismatch};

pub(super) fn of_handshake(error: &io::Error, settings: &Settings) -> Error {
    let message = match cause(error) {
        // A broker that shuts down says goodbye with one of these.
        None
        | Some(rustls::Error::AlertReceived(
            Alert::CloseNotify | Alert::UserCanceled | Alert::InternalError,
        )) => return Error::hang_up("it closed the connection during the TLS handshake"),
        Some(rustls::Error::InvalidCertificate(error)) => bad_certificate(error),
        Some(rustls::Error::InvalidMessage(
            InvalidMessage::InvalidContentType | InvalidMessage::UnknownProtocolVersion,
        )) => return mismatch::not_tls(settings),
        Some(rustls::Error::AlertReceived(alert)) => match refusal(*alert, settings) {
            Some(refusal) => refusal,
            None => return Error::foreign(format_args!("it ended the TLS handshake ({alert:?})")),
        },
        Some(rustls::Error::NoCertificatesPresented) => "it showed no certificate".to_owned(),
        Some(error) => return Error::foreign(format_args!("the TLS handshake failed: {error}")),
    };
    Error::new(ErrorKind::Tls, message)
}

/// Only a refusal is final. A damaged record is mended by a new connection.
pub(super) fn of_read(error: &io::Error, settings: &Settings) -> Option<Error> {
    let rustls::Error::AlertReceived(alert) = cause(error)? else { return None };
    Some(Error::new(ErrorKind::Tls, refusal(*alert, settings)?))
}

fn cause(error: &io::Error) -> Option<&rustls::Error> {
    error.get_ref()?.downcast_ref()
}

fn refusal(alert: Alert, settings: &Settings) -> Option<String> {
    let has_certificate = settings.tls.as_ref().is_some_and(|tls| tls.identity.is_some());
    let cause = match alert {
        Alert::BadCertificate
        | Alert::CertificateRequired
        | Alert::CertificateUnknown
        | Alert::CertificateExpired
        | Alert::CertificateRevoked
        | Alert::UnsupportedCertificate
        | Alert::UnknownCA
        | Alert::DecryptError
        | Alert::AccessDenied => match has_certificate {
            true => {
                "it refused the client certificate; check its dates, and that the broker trusts its CA"
            }
            false => {
                "it requires a client certificate; set ssl.certificate.location and ssl.key.location"
            }
        },
        Alert::ProtocolVersion => {
            "it speaks no allowed version of TLS; check ssl.enabled.protocols"
        }
        Alert::HandshakeFailure => {
            "it refused the TLS handshake; it may want another client certificate, TLS version or cipher"
        }
        _ => return None,
    };
    Some(format!("{cause} (TLS alert {alert:?})"))
}

fn bad_certificate(error: &CertificateError) -> String {
    use CertificateError::*;
    match error {
        // The signature is bad when a trusted CA has only the name of the real one.
        UnknownIssuer | BadSignature => {
            "its certificate is not from a trusted CA; give the CA's in ssl.ca.location".to_owned()
        }
        NotValidForName | NotValidForNameContext { .. } => format!(
            "its certificate is for another host name ({error}); dial a name in its \
             subjectAltName, or set ssl.endpoint.identification.algorithm to nothing"
        ),
        Expired | ExpiredContext { .. } => format!("its certificate has expired ({error})"),
        NotValidYet | NotValidYetContext { .. } => {
            format!("its certificate is not valid yet; check the clock ({error})")
        }
        // Java accepts these two, so they are common. rustls has no variants for them.
        Other(other) if format!("{other:?}").contains("CaUsedAsEndEntity") => {
            "its certificate is a CA's; issue the broker one with basicConstraints=CA:FALSE"
                .to_owned()
        }
        Other(other) if format!("{other:?}").contains("UnsupportedCertVersion") => {
            "its certificate is X.509 v1; issue the broker one with a subjectAltName".to_owned()
        }
        _ => format!("its certificate is not valid: {error}"),
    }
}
