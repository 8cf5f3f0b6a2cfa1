//! Properties, from a file or a map to a builder.

mod effective;
mod files;
mod names;
mod producer;
mod profiles;
mod random;
mod reference;
mod secrets;
mod security;
mod support;
mod values;
mod wire;
