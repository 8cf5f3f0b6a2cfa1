//! The memory behind a buffer or a lease, and the stack that holds it while it is idle.

use crate::class::Class;
use crate::ledger::PoolId;
use crate::sync::Arc;

/// Always in an `Arc`, which is recycled with it so that sharing the bytes allocates nothing.
pub(crate) struct Block {
    /// Empty while a `Buffer` has taken them out to write.
    pub(crate) bytes: Box<[u8]>,
    pub(crate) pool: PoolId,
    /// `None` for an overdraft.
    pub(crate) class: Option<Class>,
    /// What the current or last borrower asked for.
    pub(crate) requested: usize,
    /// The last period between trims in which it served a request that suits it.
    pub(crate) needed_in: Option<u64>,
    below: Option<Arc<Block>>,
}

impl Block {
    pub(crate) fn allocate(pool: PoolId, class: Option<Class>, requested: usize) -> Arc<Self> {
        // Zeroes come from `calloc`, which does not write to pages that are fresh from the kernel.
        let bytes = vec![0; class.map_or(requested, Class::capacity)].into_boxed_slice();
        Arc::new(Self { bytes, pool, class, requested, needed_in: None, below: None })
    }

    pub(crate) fn unique(block: &mut Arc<Self>) -> &mut Self {
        Arc::get_mut(block).expect("only leases share a block")
    }
}

/// Blocks linked through themselves. Pushing never allocates, so neither does returning a buffer,
/// or carrying any number of them out of the lock to free them.
#[derive(Default)]
pub(crate) struct Stack {
    top: Option<Arc<Block>>,
}

impl Stack {
    pub(crate) fn is_empty(&self) -> bool {
        self.top.is_none()
    }

    pub(crate) fn push(&mut self, mut block: Arc<Block>) {
        Block::unique(&mut block).below = self.top.take();
        self.top = Some(block);
    }

    pub(crate) fn pop(&mut self) -> Option<Arc<Block>> {
        let mut block = self.top.take()?;
        self.top = Block::unique(&mut block).below.take();
        Some(block)
    }
}

impl Drop for Stack {
    // The compiler's own drop would recurse once per block.
    fn drop(&mut self) {
        while self.pop().is_some() {}
    }
}
