//! Properties, from a file or a map to a builder.

mod files;
mod names;
mod random;
mod reference;
mod secrets;
mod security;
mod support;
mod values;
mod wire;
