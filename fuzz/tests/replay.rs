//! Runs every target on its seeds, which include the inputs that once made it fail.

use std::fs;
use std::path::Path;

fn replay(target: &str, run: fn(&[u8])) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(target);
    let seeds: Vec<_> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!seeds.is_empty(), "{} has no seeds", folder.display());
    for seed in seeds {
        println!("{}", seed.display());
        run(&fs::read(seed).unwrap());
    }
}

macro_rules! replay {
    ($($target:ident),*) => {$(
        #[test]
        fn $target() {
            replay(stringify!($target), klamm_fuzz::$target::run);
        }
    )*};
}

replay!(wire, compress, records, protocol, round_trip, differential);
replay!(security, segment, properties, formats, cli, mock);
replay!(pool, fetch, group, produce);

#[test]
fn differential_on_the_seeds_of_protocol() {
    replay("protocol", klamm_fuzz::differential::run);
}
