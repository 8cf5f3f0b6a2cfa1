//! A local folder.

use std::sync::mpsc;

use futures_util::FutureExt;
use klamm_segment::store::Folder;

use super::*;

#[tokio::test]
async fn keeps_the_contract() {
    let root = tree();
    contract::check(&Folder::new(root.path()), root.path()).await;
}

#[tokio::test]
async fn root_and_key_make_the_path() {
    let store = Folder::new("tests/stores");
    let path = format!("{}{}", store.root(), find(&store, "main.rs").await.key);
    assert_eq!(fs::canonicalize(path).unwrap(), fs::canonicalize("tests/stores/main.rs").unwrap());
}

#[tokio::test]
async fn a_file_that_is_rewritten_during_a_download_is_noticed() {
    let root = tempfile::tempdir().unwrap();
    let (store, path) = (Folder::new(root.path()), root.path().join("log"));
    fs::write(&path, vec![1; 600_000]).unwrap();
    let object = find(&store, "log").await;
    let mut sink = |bytes: &[u8]| {
        assert!(bytes.iter().all(|byte| *byte == 1));
        Ok(fs::write(&path, vec![2; 600_001])?)
    };
    assert_fails(store.get(&object, 0..600_000, &mut sink).await, StoreErrorKind::Changed, "");
}

#[test]
fn the_disk_is_left_to_the_blocking_threads() {
    let runtime = tokio::runtime::Builder::new_current_thread().max_blocking_threads(1).build();
    let root = tree();
    let store = Folder::new(root.path());
    runtime.unwrap().block_on(async {
        let object = find(&store, KEYS[0]).await;
        let (_release, released) = mpsc::channel::<()>();
        tokio::task::spawn_blocking(move || released.recv());
        assert!(list(&store, "", true).now_or_never().is_none());
        assert!(get(&store, &object, 0..1).now_or_never().is_none());
    });
}

#[cfg(unix)]
#[tokio::test]
async fn links_are_followed_and_a_cycle_is_an_error() {
    use std::os::unix::fs::symlink;

    let root = tree();
    let store = Folder::new(root.path());
    symlink("a/t-10", root.path().join("link")).unwrap();
    symlink("nowhere", root.path().join("broken")).unwrap();
    assert_eq!(list(&store, "", true).await.unwrap().objects.len(), KEYS.len() + 1);
    symlink(".", root.path().join("cycle")).unwrap();
    assert_fails(list(&store, "", true).await, StoreErrorKind::Other, "symbolic links");
}
