//! A fast reader and a slower worker on two threads, held to one budget.

use std::io::{self, Read};
use std::pin::pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use klamm_pool::{Budget, BufferPool, Lease};

const FRAME_LEN: usize = 256 << 10;

fn main() -> io::Result<()> {
    let budget = Budget::new(1 << 20);
    let frames = BufferPool::new(&budget);

    // The channel is unbounded: the budget is what holds the reader back.
    let (sender, receiver) = mpsc::channel::<Lease>();
    let worker = thread::spawn(move || {
        let sum = |lease: Lease| lease.iter().map(|&byte| u64::from(byte)).sum::<u64>();
        receiver.into_iter().map(sum).sum::<u64>()
    });

    let mut source = io::repeat(1);
    for _ in 0..256 {
        let mut buffer = block_on(frames.get(FRAME_LEN));
        source.read_exact(&mut buffer.spare_mut()[..FRAME_LEN])?;
        buffer.advance(FRAME_LEN);

        let frame = buffer.freeze();
        for half in frame.chunks(FRAME_LEN / 2) {
            sender.send(frame.slice_ref(half)).expect("the worker is running");
        }
    }
    drop(sender);

    let bytes = worker.join().expect("the worker does not panic");
    let stats = frames.stats();
    println!("{} MiB passed through a peak of {} KiB", bytes >> 20, budget.stats().peak >> 10);
    println!("{} buffers were allocated, and reused {} times", stats.misses, stats.hits);

    // The first trim ends the period in which the buffers were needed.
    frames.trim();
    frames.trim();
    println!("{} bytes are kept after a quiet period", frames.stats().idle_bytes);
    Ok(())
}

/// Any executor will do, even this one.
fn block_on<T>(future: impl Future<Output = T>) -> T {
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let mut future = pin!(future);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
