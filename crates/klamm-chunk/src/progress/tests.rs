use std::collections::BTreeSet;
use std::ops::Range;

use klamm_wire::PartitionId;

use super::*;

fn started_at(offset: i64) -> Progress {
    let mut progress = Progress::new();
    progress.restart(Offset(offset).into());
    progress
}

fn deliver(progress: &mut Progress, generation: u64, offsets: Range<i64>, epoch: i32) -> Position {
    let mut position = Position {
        partition: PartitionId(0),
        tenure: Tenure::default(),
        generation: Generation(generation),
        start: Offset(offsets.start),
        end: Offset(offsets.end),
        leader_epoch: Some(LeaderEpoch(epoch)),
    };
    progress.open(&mut position);
    position
}

fn done(progress: &Progress) -> (i64, Option<i32>) {
    let checkpoint = progress.checkpoint().unwrap();
    (checkpoint.offset().0, checkpoint.leader_epoch().map(|epoch| epoch.0))
}

#[test]
fn the_checkpoint_waits_for_a_gap_and_carries_the_epoch_before_it() {
    let mut progress = started_at(0);
    let chunks = [(0..10, 1), (10..20, 2), (20..30, 3), (30..40, 4)];
    let [a, b, c, d] = chunks.map(|(offsets, epoch)| deliver(&mut progress, 1, offsets, epoch));
    let mut after = |position| (progress.mark(position), done(&progress));
    assert_eq!(after(b), (true, (0, None)));
    assert_eq!(after(d), (true, (0, None)));
    assert_eq!(after(a), (true, (20, Some(2))));
    assert_eq!(after(Position { end: Offset(25), ..c }), (true, (25, Some(3))));
    assert_eq!(after(c), (true, (40, Some(4))));
}

#[test]
fn offsets_with_nothing_to_deliver_count_as_done_and_split_no_gap() {
    let mut progress = started_at(0);
    let chunks: Vec<_> = (0..100)
        .map(|n| {
            let chunk = deliver(&mut progress, 1, 10 * n..10 * n + 9, 1);
            progress.pass(Offset(10 * n + 10), Some(LeaderEpoch(1)));
            chunk
        })
        .collect();
    assert_eq!(progress.gaps.len(), 1);
    chunks.into_iter().for_each(|chunk| assert!(progress.mark(chunk)));
    assert_eq!((done(&progress), progress.is_settled()), ((1000, Some(1)), true));
}

#[test]
fn a_position_of_another_tenure_is_refused() {
    let (mut old, mut new) = (started_at(0), started_at(0));
    let stale = deliver(&mut old, 1, 0..10, 1);
    deliver(&mut new, 1, 0..10, 1);
    assert_eq!((new.mark(stale), done(&new).0), (false, 0));
}

#[test]
fn a_seek_forward_does_not_carry_the_checkpoint_past_unfinished_records() {
    let mut progress = started_at(0);
    let held = deliver(&mut progress, 1, 0..10, 1);
    progress.restart(Offset(500).into());
    assert_eq!(done(&progress).0, 0);
    progress.mark(held);
    assert_eq!(done(&progress).0, 500);
}

#[test]
fn after_a_seek_back_an_old_mark_does_not_cover_what_is_delivered_again() {
    let mut progress = started_at(0);
    let old = deliver(&mut progress, 1, 0..20, 1);
    progress.restart(Offset(5).into());
    let new = deliver(&mut progress, 2, 5..20, 1);
    progress.mark(old);
    assert_eq!(done(&progress).0, 5);
    progress.mark(new);
    assert_eq!(done(&progress).0, 20);
}

#[test]
fn marking_up_to_an_offset_spares_what_a_later_seek_has_delivered() {
    let mut progress = started_at(0);
    deliver(&mut progress, 1, 0..20, 1);
    progress.mark_before(Offset(5).into(), Generation(1));
    assert_eq!(done(&progress), (5, None));
    progress.restart(Offset(10).into());
    deliver(&mut progress, 2, 10..20, 1);
    progress.mark_before(Offset(20).into(), Generation(1));
    assert_eq!(done(&progress).0, 10);
}

#[test]
fn marks_behind_one_gap_take_no_room_and_many_gaps_fill_it() {
    let mut progress = started_at(0);
    deliver(&mut progress, 1, 0..1, 1);
    let mut next = 1..;
    let mut deliver_one = |progress: &mut Progress| {
        let offset = next.next().unwrap();
        deliver(progress, 1, offset..offset + 1, 1)
    };
    for _ in 0..2 * Progress::MAX_GAPS {
        let chunk = deliver_one(&mut progress);
        progress.mark(chunk);
    }
    assert_eq!(progress.gaps.len(), 1);
    for _ in 1..Progress::MAX_GAPS {
        assert!(!progress.is_full());
        let [_, chunk] = [(); 2].map(|()| deliver_one(&mut progress));
        progress.mark(chunk);
    }
    assert!(progress.is_full());
}

#[test]
fn seeking_without_ever_marking_never_fills_it_or_moves_the_checkpoint() {
    let mut progress = started_at(0);
    let first = deliver(&mut progress, 0, 0..1, 1);
    for n in 1..3 * Progress::MAX_GAPS as i64 {
        progress.restart(Offset(10 * n).into());
        deliver(&mut progress, n as u64, 10 * n..10 * n + 1, 1);
        assert!(!progress.is_full());
    }
    progress.mark(first);
    assert_eq!(done(&progress).0, 0);
}

#[test]
fn in_any_order_the_checkpoint_is_never_past_an_unmarked_record_and_ends_at_the_end() {
    for seed in 0..500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut progress, mut at, mut generation) = (started_at(0), 0, 1);
        let (mut out, mut unmarked) = (Vec::new(), BTreeSet::new());
        for step in 0..120 {
            match if step < 60 { random.u8(..10) } else { 9 } {
                0 => {
                    (at, generation) = (random.i64(0..at + 20), generation + 1);
                    progress.restart(Offset(at).into());
                    unmarked.retain(|(offset, _)| *offset < at);
                }
                1 => {
                    at += random.i64(1..4);
                    progress.pass(Offset(at), None);
                }
                2..6 => {
                    let offsets = at..at + random.i64(1..6);
                    at = offsets.end;
                    unmarked.extend(offsets.clone().map(|offset| (offset, generation)));
                    out.push(deliver(&mut progress, generation, offsets, 1));
                }
                kind if !out.is_empty() => {
                    let mut position = out.swap_remove(random.usize(..out.len()));
                    if kind == 6 {
                        out.push(position);
                        position.end = Offset(random.i64(position.start.0..=position.end.0));
                    }
                    progress.mark(position);
                    for offset in position.start.0..position.end.0 {
                        unmarked.remove(&(offset, position.generation.0));
                    }
                }
                _ => {}
            }
            let limit = unmarked.first().map_or(at, |(offset, _)| *offset);
            assert!(done(&progress).0 <= limit, "seed {seed}, step {step}");
        }
        assert_eq!((done(&progress).0, progress.is_settled()), (at, true), "seed {seed}");
    }
}
