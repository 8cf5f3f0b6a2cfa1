//! A consumer that is not let in.

use klamm::{ConsumerBuilder, Error};

use crate::kit::soon;

/// The error that the first poll gives. It must be final, and its text must name `remedy`.
pub(crate) async fn refusal(builder: ConsumerBuilder, remedy: &str) -> Error {
    let mut consumer = builder.connect().await.unwrap();
    let error = soon(consumer.next_event()).await.unwrap_err();
    assert!(!error.is_retriable() && error.to_string().contains(remedy), "{error:?}");
    error
}
