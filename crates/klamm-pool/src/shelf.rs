//! One buffer pool's part of the ledger: its idle blocks by class, and its counters.

use crate::block::{Block, Stack};
use crate::class::Class;
use crate::stats::PoolStats;
use crate::sync::Arc;

pub(crate) struct Shelf {
    bins: Box<[Bin]>,
    /// The number of trims so far.
    period: u64,
    pub(crate) stats: PoolStats,
    /// The size of the outstanding overdraft.
    pub(crate) overdraft: Option<usize>,
    /// Whether the pool still has a handle.
    pub(crate) open: bool,
}

#[derive(Default)]
struct Bin {
    blocks: Stack,
    /// The budget's count of releases when a block last came back.
    last_return: u64,
}

impl Shelf {
    pub(crate) fn new() -> Self {
        let bins = (0..Class::COUNT).map(|_| Bin::default()).collect();
        Self { bins, period: 0, stats: PoolStats::default(), overdraft: None, open: true }
    }

    /// Whether no handle and no block refers to this shelf any more.
    pub(crate) fn is_vacant(&self) -> bool {
        !self.open && self.stats.in_use_bytes == 0 && self.overdraft.is_none()
    }

    /// The smallest class from `wanted` up that has an idle block.
    pub(crate) fn best_fit(&self, wanted: Class) -> Option<Class> {
        (wanted.0..Class::COUNT).find(|&rank| !self.bins[rank].blocks.is_empty()).map(Class)
    }

    /// Each class that has an idle block, with the time of its last return.
    pub(crate) fn stocked(&self) -> impl Iterator<Item = (Class, u64)> {
        let stocked = self.bins.iter().enumerate().filter(|(_, bin)| !bin.blocks.is_empty());
        stocked.map(|(rank, bin)| (Class(rank), bin.last_return))
    }

    pub(crate) fn take(&mut self, class: Class) -> Option<Arc<Block>> {
        let block = self.bins[class.0].blocks.pop()?;
        self.stats.idle_bytes -= class.capacity();
        Some(block)
    }

    pub(crate) fn put(&mut self, class: Class, mut block: Arc<Block>, now: u64) {
        // Marked on return, so that a block that was out during a trim counts as needed after it.
        if class.suits(block.requested) {
            Block::unique(&mut block).needed_in = Some(self.period);
        }
        let bin = &mut self.bins[class.0];
        bin.blocks.push(block);
        bin.last_return = now;
        self.stats.idle_bytes += class.capacity();
    }

    /// Starts a new period, and takes out the blocks that the old one did not need.
    pub(crate) fn trim(&mut self) -> Stack {
        let ended = Some(self.period);
        self.period += 1;
        self.remove(|block| block.needed_in != ended)
    }

    /// Takes out every block, for good.
    pub(crate) fn close(&mut self) -> Stack {
        self.open = false;
        self.remove(|_| true)
    }

    fn remove(&mut self, unwanted: impl Fn(&Block) -> bool) -> Stack {
        let mut removed = Stack::default();
        for bin in &mut self.bins {
            let mut kept = Stack::default();
            while let Some(block) = bin.blocks.pop() {
                if unwanted(&block) {
                    self.stats.idle_bytes -= block.bytes.len();
                    removed.push(block);
                } else {
                    kept.push(block);
                }
            }
            // The second reversal puts the warmest block back on top.
            while let Some(block) = kept.pop() {
                bin.blocks.push(block);
            }
        }
        removed
    }
}
