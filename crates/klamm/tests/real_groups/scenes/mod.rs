//! What several tests play out, each under its own protocol.

pub(crate) mod commits;
pub(crate) mod hand_over;
pub(crate) mod mixed;
pub(crate) mod pattern;
pub(crate) mod refusal;
