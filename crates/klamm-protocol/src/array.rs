//! The arrays of the borrowed messages.

use std::fmt;
use std::iter::FusedIterator;

use crate::codec::{Nullable, ReadResult, Reader, Wire, WriteResult, Writer};

/// A borrowed sequence that gives its elements by value, and never allocates.
///
/// In a decoded message it is the encoded elements. They were checked when the message was decoded,
/// so iterating cannot fail. To encode a message, make one from a slice or from a function:
///
/// ```
/// use klamm_protocol::fetch::{FetchPartition, FetchRequest, FetchTopic};
/// use klamm_protocol::{Array, Message, PartitionId};
///
/// // Flat vectors that can be cleared and refilled for each request.
/// let partitions = [0, 1, 0].map(|id| FetchPartition::default().partition(PartitionId(id)));
/// let topics = [("orders", 0..2), ("refunds", 2..3)];
///
/// let topic = |index: usize| {
///     let (name, range) = topics[index].clone();
///     FetchTopic::default().topic(name).partitions(Array::from(&partitions[range]))
/// };
/// let request = FetchRequest::default().topics(Array::from_fn(topics.len(), &topic));
/// request.encode(12, &mut Vec::new())?;
/// # Ok::<(), klamm_protocol::EncodeError>(())
/// ```
#[derive(Clone, Copy)]
pub struct Array<'a, T> {
    len: usize,
    source: Source<'a, T>,
}

#[derive(Clone, Copy)]
enum Source<'a, T> {
    /// A function pointer, so that the codec's trait stays out of the public bounds.
    Encoded(Reader<'a>, fn(&mut Reader<'a>) -> Option<T>),
    Slice(&'a [T]),
    Function(&'a (dyn Fn(usize) -> T + Sync)),
}

impl<'a, T> Array<'a, T> {
    /// The array of `element(0)` to `element(len - 1)`. Each iteration calls the function anew.
    pub fn from_fn(len: usize, element: &'a (dyn Fn(usize) -> T + Sync)) -> Self {
        Self { len, source: Source::Function(element) }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Iterates over the elements.
    pub fn iter(&self) -> ArrayIter<'a, T>
    where
        T: Copy,
    {
        self.into_iter()
    }
}

impl<T> Default for Array<'_, T> {
    fn default() -> Self {
        Self::from(&[])
    }
}

impl<'a, T> From<&'a [T]> for Array<'a, T> {
    fn from(elements: &'a [T]) -> Self {
        Self { len: elements.len(), source: Source::Slice(elements) }
    }
}

impl<'a, T, const N: usize> From<&'a [T; N]> for Array<'a, T> {
    fn from(elements: &'a [T; N]) -> Self {
        elements.as_slice().into()
    }
}

impl<'a, T> From<&'a Vec<T>> for Array<'a, T> {
    fn from(elements: &'a Vec<T>) -> Self {
        elements.as_slice().into()
    }
}

impl<T: Copy + PartialEq> PartialEq for Array<'_, T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.len == other.len && self.iter().eq(other)
    }
}

impl<T: Copy + Eq> Eq for Array<'_, T> {}

impl<T: Copy + fmt::Debug> fmt::Debug for Array<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

impl<'a, T: Copy> IntoIterator for Array<'a, T> {
    type Item = T;
    type IntoIter = ArrayIter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        ArrayIter { array: self, next: 0 }
    }
}

impl<'a, T: Copy> IntoIterator for &Array<'a, T> {
    type Item = T;
    type IntoIter = ArrayIter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        (*self).into_iter()
    }
}

/// Iterates over an [`Array`].
#[derive(Clone)]
pub struct ArrayIter<'a, T> {
    array: Array<'a, T>,
    next: usize,
}

impl<T: Copy> Iterator for ArrayIter<'_, T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        let index = self.next;
        if index == self.array.len {
            return None;
        }
        self.next += 1;
        match &mut self.array.source {
            Source::Encoded(reader, read) => read(reader),
            Source::Slice(elements) => Some(elements[index]),
            Source::Function(element) => Some(element(index)),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.array.len - self.next;
        (left, Some(left))
    }
}

impl<T: Copy> ExactSizeIterator for ArrayIter<'_, T> {}

impl<T: Copy> FusedIterator for ArrayIter<'_, T> {}

impl<T: Copy + fmt::Debug> fmt::Debug for ArrayIter<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

impl<'a, T: Wire<'a> + Copy> Nullable<'a> for Array<'a, T> {
    #[inline(always)]
    fn read_nullable(reader: &mut Reader<'a>) -> ReadResult<Option<Self>> {
        let Some(len) = reader.array_len()? else { return Ok(None) };
        let source = Source::Encoded(*reader, |reader| T::read(reader).ok());
        for _ in 0..len {
            T::read(reader)?;
        }
        Ok(Some(Self { len, source }))
    }

    #[inline]
    fn write_nullable(array: Option<&Self>, writer: &mut Writer<'_>) -> WriteResult {
        writer.array_len(array.map(Self::len))?;
        match array {
            None => Ok(()),
            // In place, since a copy of each element costs as much as writing it.
            Some(Self { source: Source::Slice(elements), .. }) => {
                elements.iter().try_for_each(|element| element.write(writer))
            }
            Some(array) => array.iter().try_for_each(|element| element.write(writer)),
        }
    }
}
