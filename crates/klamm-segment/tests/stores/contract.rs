//! What every store must do.

use std::path::Path;

use super::*;

/// `store` shows a [`tree`] at `root`.
pub(crate) async fn check(store: &dyn Store, root: &Path) {
    lists_by_level_and_in_depth(store).await;
    streams_any_range(store, root).await;
    notices_another_version(store, root).await;
}

async fn lists_by_level_and_in_depth(store: &dyn Store) {
    let cases: [(_, _, &[_]); 7] = [
        ("", false, &["a/"]),
        ("a/", false, &["a/t-1/", "a/t-10/", "a/t.txt", "a/u +%é&/"]),
        ("a/t-1", false, &["a/t-1/", "a/t-10/"]),
        ("a/t-1/", true, &KEYS[..2]),
        ("", true, &KEYS),
        ("b/", false, &[]),
        ("a/t.txt/", true, &[]),
    ];
    for (prefix, recursive, expected) in cases {
        let page = list(store, prefix, recursive).await.unwrap();
        let mut found: Vec<_> =
            page.objects.into_iter().map(|it| it.key).chain(page.folders).collect();
        found.sort();
        assert_eq!(found, Vec::from_iter(expected.iter().map(|name| key(store, name))));
    }
}

async fn streams_any_range(store: &dyn Store, root: &Path) {
    assert_eq!(get(store, &find(store, KEYS[4]).await, 2..6).await.unwrap(), b"u +%");

    let bytes: Vec<_> = (0..250_000_u32).flat_map(u32::to_be_bytes).collect();
    fs::write(root.join("large"), &bytes).unwrap();
    let object = find(store, "large").await;
    assert_eq!(object.size, 1_000_000);
    assert!(get(store, &object, 7..999_999).await.unwrap() == bytes[7..999_999]);

    let mut pieces = Vec::new();
    let mut sink = |bytes: &[u8]| {
        pieces.push(bytes.len());
        Err(StoreError::new(StoreErrorKind::Other, "enough"))
    };
    assert_fails(
        store.get(&object, 0..1_000_000, &mut sink).await,
        StoreErrorKind::Other,
        "enough",
    );
    assert!(matches!(pieces[..], [..=262_144]), "{pieces:?}");
}

async fn notices_another_version(store: &dyn Store, root: &Path) {
    let (object, path) = (find(store, KEYS[0]).await, root.join(KEYS[0]));
    fs::rename(root.join(KEYS[1]), &path).unwrap();
    assert_fails(get(store, &object, 0..7).await, StoreErrorKind::Changed, "overwritten");

    let unversioned = Object::new(&object.key, 7);
    fs::write(&path, "short").unwrap();
    for range in [0..2, 0..7, 6..7] {
        assert_fails(get(store, &unversioned, range).await, StoreErrorKind::Changed, "overwritten");
    }
    fs::remove_file(&path).unwrap();
    assert_fails(get(store, &object, 0..7).await, StoreErrorKind::NotFound, "");
}
