//! A pass as the only member of a group.

use anyhow::{Result, bail, ensure};
use klamm::{Chunk, Consumer, ConsumerBuilder, Event, Start};

use crate::args::Plan;
use crate::measure::{Pass, Progress};
use crate::member;
use crate::patience::Patience;

/// Other members would read a share of the records, and have their offsets moved.
pub(super) async fn check_unused(builder: &ConsumerBuilder) -> Result<()> {
    let Some(group) = builder.group_id() else { return Ok(()) };
    let found = builder.clone().admin().await?.describe_group(group).await?;
    ensure!(
        found.is_none_or(|found| found.members.is_empty()),
        "group {group} has members, so a pass would not read everything; use a scratch name"
    );
    Ok(())
}

pub(super) async fn pass(plan: &Plan, limit: u64, progress: &Progress) -> Result<(Pass, Consumer)> {
    let start = plan.start.unwrap_or(Start::Beginning);
    let visited = |consumer: &Consumer, chunk: &Chunk, count| {
        mark(consumer, chunk, count);
        progress.add(count as u64);
    };
    Pass::run_with(plan.connect(), limit, async |it| next(it, start).await, visited).await
}

async fn next(consumer: &mut Consumer, start: Start) -> Result<Option<Chunk>> {
    let mut patience = Patience::default();
    loop {
        match consumer.next_event().await {
            Ok(Some(Event::Chunk(chunk))) => return Ok(Some(chunk)),
            Ok(Some(Event::Assigned { partitions, .. })) => {
                for partition in &partitions {
                    member::seek(consumer.control(), partition, start)?;
                }
            }
            Ok(Some(Event::Revoking { .. } | Event::Lost { .. })) => {
                bail!("the group rebalanced, which spoils the pass; use one that nothing else does")
            }
            Ok(Some(_)) => {}
            Ok(None) => return Ok(None),
            Err(error) => patience.tolerate(error)?,
        }
    }
}

fn mark(consumer: &Consumer, chunk: &Chunk, count: usize) {
    consumer.mark_done(match chunk.iter().nth(count - 1) {
        Some(last) if count < chunk.len() => chunk.position_through(last.offset()),
        _ => chunk.position(),
    });
}
