//! Reads real and generated segments through the public API, from folders and from a counting store.

mod bounds;
mod damage;
mod downloads;
mod inspect;
mod live;
mod offsets;
mod properties;
mod samples;
mod seams;
mod support;
mod transactions;
