//! The things that a test can append as records.

use klamm_records::NewRecord;

/// Something to append: text or bytes as a value, a `(key, value)` pair, or a whole [`NewRecord`].
pub trait ToRecord {
    /// The record. `now` is the time in milliseconds, for types that have no timestamp of their
    /// own.
    fn to_record(&self, now: i64) -> NewRecord<'_>;
}

impl ToRecord for NewRecord<'_> {
    fn to_record(&self, _: i64) -> NewRecord<'_> {
        *self
    }
}

impl<T: ToRecord + ?Sized> ToRecord for &T {
    fn to_record(&self, now: i64) -> NewRecord<'_> {
        T::to_record(self, now)
    }
}

impl<K: AsRef<[u8]>, V: AsRef<[u8]>> ToRecord for (K, V) {
    fn to_record(&self, now: i64) -> NewRecord<'_> {
        NewRecord::new().timestamp(now).key(&self.0).value(&self.1)
    }
}

impl<const N: usize> ToRecord for [u8; N] {
    fn to_record(&self, now: i64) -> NewRecord<'_> {
        self.as_slice().to_record(now)
    }
}

macro_rules! values {
    ($($type:ty),*) => {$(
        impl ToRecord for $type {
            fn to_record(&self, now: i64) -> NewRecord<'_> {
                NewRecord::new().timestamp(now).value(self)
            }
        }
    )*};
}

values!(str, String, [u8], Vec<u8>);
