//! Not a client: the least a consumer can do. One blocking socket, reused buffers, no error handling.
//! With `decode=false` it only receives, which is the cost that no client can avoid.

use std::io::{Read, Write};
use std::net::TcpStream;

use peers::Pass;

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    fn take(&mut self, n: usize) -> &'a [u8] {
        let (head, rest) = self.0.split_at(n);
        self.0 = rest;
        head
    }
    #[inline]
    fn int<const N: usize>(&mut self) -> i64 {
        let mut bytes = [0; 8];
        bytes[..N].copy_from_slice(self.take(N));
        i64::from_be_bytes(bytes) >> (64 - 8 * N)
    }
    #[inline]
    fn varint(&mut self) -> i64 {
        let (mut value, mut shift) = (0u64, 0);
        loop {
            let byte = self.take(1)[0];
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return (value >> 1) as i64 ^ -((value & 1) as i64);
            }
            shift += 7;
        }
    }
    #[inline]
    fn nullable(&mut self, len: i64) -> Option<&'a [u8]> {
        (len >= 0).then(|| self.take(len as usize))
    }
    #[inline]
    fn varbytes(&mut self) -> Option<&'a [u8]> {
        let len = self.varint();
        self.nullable(len)
    }
    #[inline]
    fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.int::<4>();
        self.nullable(len)
    }
}

/// The whole entries of a record set, each as (offset field, bytes after the size field).
fn entries(set: &[u8]) -> impl Iterator<Item = (i64, &[u8])> {
    let mut cursor = Cursor(set);
    std::iter::from_fn(move || {
        let (offset, size) =
            (cursor.0.len() >= 12).then(|| (cursor.int::<8>(), cursor.int::<4>() as usize))?;
        (size <= cursor.0.len()).then(|| (offset, cursor.take(size)))
    })
}

struct Inflater {
    out: Vec<u8>,
    zstd: zstd::bulk::Decompressor<'static>,
    gzip: libdeflater::Decompressor,
}

impl Inflater {
    fn run<'a>(&'a mut self, codec: u8, input: &'a [u8]) -> &'a [u8] {
        let mut len = 0;
        match codec & 7 {
            0 => return input,
            1 => len = self.gzip.gzip_decompress(input, &mut self.out).unwrap(),
            2 => {
                let mut chunks = Cursor(&input[16..]);
                while !chunks.0.is_empty() {
                    len += snap::raw::Decoder::new()
                        .decompress(chunks.bytes().unwrap(), &mut self.out[len..])
                        .unwrap();
                }
            }
            3 => {
                let mut blocks = Cursor(&input[7..]);
                while let size @ 1.. = u32::from_le_bytes(blocks.take(4).try_into().unwrap()) {
                    assert_eq!(size >> 31, 0, "stored block");
                    len += lz4_flex::block::decompress_into(
                        blocks.take(size as usize),
                        &mut self.out[len..],
                    )
                    .unwrap();
                }
            }
            _ => len = self.zstd.decompress_to_buffer(input, &mut self.out[..]).unwrap(),
        }
        &self.out[..len]
    }
}

fn read_batch(base: i64, entry: &[u8], inflater: &mut Inflater, pass: &mut Pass) {
    assert_eq!(crc32c::crc32c(&entry[9..]), Cursor(&entry[5..]).int::<4>() as u32);
    let mut records = Cursor(inflater.run(entry[10], &entry[49..]));
    while !records.0.is_empty() {
        let mut record = Cursor(&records.varbytes().unwrap()[1..]);
        record.varint();
        pass.record(base + record.varint(), record.varbytes(), record.varbytes());
        for _ in 0..record.varint() {
            record.varbytes();
            pass.header(record.varbytes());
        }
    }
}

/// A magic 1 wrapper. Checks the wrapper's CRC, which covers every inner byte.
fn read_wrapper(last: i64, entry: &[u8], inflater: &mut Inflater, pass: &mut Pass) {
    assert_eq!(crc32fast::hash(&entry[4..]), Cursor(entry).int::<4>() as u32);
    let inner = inflater.run(entry[5], &entry[22..]);
    let base = last - entries(inner).last().unwrap().0;
    for (delta, message) in entries(inner) {
        let mut fields = Cursor(&message[14..]);
        pass.record(base + delta, fields.bytes(), fields.bytes());
    }
}

fn send_fetch(socket: &mut TcpStream, version: i16, topic: &str, positions: &[i64], limit: i64) {
    let mut out = Vec::new();
    let mut put =
        |value: i64, width: usize| out.extend_from_slice(&value.to_be_bytes()[8 - width..]);
    for (value, width) in [
        (0, 4),
        (1, 2),
        (version.into(), 2),
        (0, 4),
        (0, 2),
        (-1, 4),
        (500, 4),
        (1, 4),
        (50 << 20, 4),
    ] {
        put(value, width);
    }
    if version == 10 {
        [(0, 1), (0, 4), (-1, 4)].into_iter().for_each(|(value, width)| put(value, width));
    }
    put(1, 4);
    put(topic.len() as i64, 2);
    topic.bytes().for_each(|byte| put(byte.into(), 1));
    put(positions.len() as i64, 4);
    for (partition, &position) in positions.iter().enumerate() {
        put(partition as i64, 4);
        if version == 10 {
            [(-1, 4), (position, 8), (-1, 8)]
                .into_iter()
                .for_each(|(value, width)| put(value, width));
        } else {
            put(position, 8);
        }
        put(limit, 4);
    }
    if version == 10 {
        put(0, 4);
    }
    let size = out.len() as u32 - 4;
    out[..4].copy_from_slice(&size.to_be_bytes());
    socket.write_all(&out).unwrap();
}

fn main() {
    let mut frame = vec![0; 64 << 20];
    let mut inflater = Inflater {
        out: vec![0; 8 << 20],
        zstd: Default::default(),
        gzip: libdeflater::Decompressor::new(),
    };
    for job in peers::jobs("peers") {
        let (topic, count) = (job.text("topic"), job.number::<u64>("count"));
        let version = if job.text("kafka").starts_with("0.") { 3 } else { 10 };
        let limit = job.fetch_bytes().into();
        let socket_only = job.optional("decode") == Some("false");
        let mut pass = Pass::new(&job);
        let mut socket = TcpStream::connect(job.text("broker")).unwrap();
        socket.set_nodelay(true).unwrap();
        let mut positions = vec![0; job.number("partitions")];
        send_fetch(&mut socket, version, topic, &positions, limit);
        while pass.wants_more() {
            socket.read_exact(&mut frame[..4]).unwrap();
            let size = Cursor(&frame).int::<4>() as usize;
            socket.read_exact(&mut frame[..size]).unwrap();
            let mut response =
                Cursor(&frame[if version == 10 { 20 } else { 14 } + topic.len()..size]);
            let mut sets = Vec::new();
            for _ in 0..response.int::<4>() {
                let partition = response.int::<4>() as usize;
                assert_eq!(response.int::<2>(), 0);
                response.take(if version == 10 { 28 } else { 8 });
                let set = response.bytes().unwrap_or_default();
                if let Some((offset, entry)) = entries(set).last() {
                    positions[partition] = offset
                        + 1
                        + if entry[4] == 2 { Cursor(&entry[11..]).int::<4>() } else { 0 };
                }
                sets.push(set);
            }
            let fetched = positions.iter().sum::<i64>() as u64;
            if fetched < count {
                send_fetch(&mut socket, version, topic, &positions, limit);
            }
            if socket_only {
                pass.records = fetched;
                continue;
            }
            for (offset, entry) in sets.into_iter().flat_map(entries) {
                let read = if entry[4] == 2 { read_batch } else { read_wrapper };
                read(offset, entry, &mut inflater, &mut pass);
            }
        }
        pass.answer();
    }
}
