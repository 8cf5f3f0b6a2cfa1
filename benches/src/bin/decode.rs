//! What `cargo xtask bench` runs under callgrind.
//!
//! `decode` lists the shapes. `decode SHAPE PASSES` decodes one, and prints how many records that was.

use std::hint::black_box;

use klamm_benches::decode::{Fetched, RECORDS, SHAPES};

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [name, passes] = &arguments[..] else {
        return SHAPES.iter().for_each(|shape| println!("{}", shape.name));
    };
    let shape = SHAPES.into_iter().find(|shape| shape.name == name).expect("a listed shape");
    let (fetched, passes) =
        (Fetched::new(shape), passes.parse::<usize>().expect("a count of passes"));
    for _ in 0..passes {
        black_box(black_box(&fetched).decode_and_visit());
    }
    println!("{}", passes * RECORDS);
}
