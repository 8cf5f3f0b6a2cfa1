//! ListOffsets and OffsetForLeaderEpoch.

use klamm_protocol::list_offsets::{
    EARLIEST_TIMESTAMP, LATEST_TIMESTAMP, ListOffsetsPartition, ListOffsetsPartitionResponse,
    ListOffsetsRequest, ListOffsetsResponse, ListOffsetsTopicResponse,
};
use klamm_protocol::offset_for_leader_epoch::{
    EpochEndOffset, OffsetForLeaderEpochRequest, OffsetForLeaderEpochResponse,
    OffsetForLeaderPartition, OffsetForLeaderTopicResult,
};
use klamm_protocol::{BrokerId, LeaderEpoch, Offset, decode_request};

use super::{Cluster, Reply, Slot};
use crate::journal::{Journal, note};

impl Cluster {
    pub(in crate::fetch) fn list_offsets(
        &mut self,
        broker: usize,
        frame: &[u8],
        journal: &mut Journal,
    ) -> Reply {
        let (header, request) = decode_request::<ListOffsetsRequest>(frame).unwrap();
        assert_eq!(request.replica_id, BrokerId::NONE);
        if header.api_version >= 2 {
            assert_eq!(request.isolation_level, self.setup.fetch.isolation_level);
        }
        let mut response = ListOffsetsResponse::default();
        for topic in request.topics {
            let answers = topic.partitions.iter().filter_map(|asked| {
                let slot = self.slot(&topic.name, asked.partition_index);
                let answer = (!self.omits(slot)).then(|| self.list(broker, slot, asked))?;
                let said = (asked.timestamp, answer.error_code, answer.offset);
                note!(journal, "lookup", "{}-{} {said:?}", topic.name, asked.partition_index);
                Some(answer)
            });
            let answered = ListOffsetsTopicResponse::default().partitions(answers.collect());
            response.topics.push(answered.name(topic.name));
        }
        response.throttle_time_ms = self.tricks.throttle_ms();
        Reply::new::<ListOffsetsRequest>(header.api_version, &response, response.throttle_time_ms)
    }

    pub(in crate::fetch) fn ends_of_epochs(
        &self,
        broker: usize,
        frame: &[u8],
        journal: &mut Journal,
    ) -> Reply {
        let (header, request) = decode_request::<OffsetForLeaderEpochRequest>(frame).unwrap();
        assert_eq!(request.replica_id, BrokerId::NONE);
        let mut response = OffsetForLeaderEpochResponse::default();
        for topic in request.topics {
            let answers = topic.partitions.iter().filter_map(|asked| {
                let slot = self.slot(&topic.topic, asked.partition);
                let answer = (!self.omits(slot)).then(|| self.end(broker, slot, asked))?;
                note!(journal, "validation", "{} {asked:?} {answer:?}", topic.topic);
                Some(answer)
            });
            let answered = OffsetForLeaderTopicResult::default().partitions(answers.collect());
            response.topics.push(answered.topic(topic.topic));
        }
        Reply::new::<OffsetForLeaderEpochRequest>(header.api_version, &response, 0)
    }

    fn list(
        &mut self,
        broker: usize,
        slot: Option<Slot>,
        asked: &ListOffsetsPartition,
    ) -> ListOffsetsPartitionResponse {
        let answer = ListOffsetsPartitionResponse::default().partition_index(asked.partition_index);
        let partition = match self.admit(slot, broker, asked.current_leader_epoch, false) {
            Ok(slot) => &mut self.partitions[slot],
            Err(code) => return answer.error_code(code),
        };
        let log = partition.log();
        let end = log.visible_end(self.setup.reads_committed());
        let offset = match asked.timestamp {
            EARLIEST_TIMESTAMP => Some(log.start),
            LATEST_TIMESTAMP => Some(end),
            time => {
                let first = log.from(log.start).iter().find(|entry| entry.timestamp >= time);
                first.map(|entry| entry.base.max(log.start)).filter(|offset| *offset < end)
            }
        };
        partition.told.lookups.push((asked.timestamp, offset));
        answer.offset(offset.map_or(Offset::NONE, Offset))
    }

    fn end(
        &self,
        broker: usize,
        slot: Option<Slot>,
        asked: &OffsetForLeaderPartition,
    ) -> EpochEndOffset {
        let answer = EpochEndOffset::default().partition(asked.partition);
        let log = match self.admit(slot, broker, asked.current_leader_epoch, false) {
            Ok(slot) => self.partitions[slot].log(),
            Err(code) => return answer.error_code(code),
        };
        let (epoch, end) = log.end_of_epoch(asked.leader_epoch.0).unwrap_or((-1, -1));
        answer.leader_epoch(LeaderEpoch(epoch)).end_offset(Offset(end))
    }
}
