//! Logs that real brokers wrote, served as they are.

use std::fs;
use std::path::{Path, PathBuf};

use klamm_testkit::Cluster;

use crate::support::vectors;

fn sorted_entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Makes a topic of each case, and returns their names.
fn serve(cluster: &Cluster) -> Vec<String> {
    let (logs, mut cases) = (vectors::folder().join("logs"), Vec::new());
    let starts = fs::read_to_string(logs.join("log-start-offset-checkpoint")).unwrap();
    for folder in sorted_entries(&logs) {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let Some(case) = name.strip_suffix("-0") else { continue };
        cluster.create_topic(case, 1);
        for file in sorted_entries(&folder) {
            if file.extension() == Some("log".as_ref()) {
                cluster.append_raw(case, 0, &fs::read(file).unwrap());
            }
        }
        if let Some(start) = starts.lines().find_map(|it| it.strip_prefix(&format!("{case} 0 "))) {
            cluster.delete_records(case, 0, start.parse::<i64>().unwrap());
        }
        cases.push(case.to_owned());
    }
    assert_eq!(cases.len(), 35);
    cases
}

#[test]
fn every_vector_reads_as_java_read_it() {
    let cluster = Cluster::start().unwrap();
    for case in serve(&cluster) {
        vectors::check(&cluster.bootstrap(), &case, "");
    }
}
