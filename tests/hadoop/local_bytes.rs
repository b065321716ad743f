//! Spills and merges, as the local bytes that they read and write.

use howdah::units::Bytes;

use crate::flags::run_job;

/// One map, and reduces that keep all their input in memory, so that every local byte is the map's.
const MAP_SIDE: &str = "cluster.nodes=4 cluster.resources=slots job.maps=1 job.reduces=8 \
    mapreduce.reduce.java.opts=-Xmx2g mapreduce.reduce.input.buffer.percent=1";
/// A record is as large as its metadata, so 80% of 10 MiB holds spills of 4 MiB.
const SPILLS_OF_4_MIB: &str = "hadoop.version=3 mapreduce.task.io.sort.mb=10 job.record_size=16B";
/// Maps that spill once, and a heap of 200 MiB: a buffer of 140, merged at 92.4, for segments of up to 35.
const REDUCE_SIDE: &str = "cluster.nodes=4 cluster.resources=slots job.reduces=1 job.record_size=1kB \
    mapreduce.reduce.java.opts=-Xmx200m";

/// MiB read, written and shuffled.
fn local_mib(flags: &str) -> [f64; 3] {
    let bytes = run_job(flags).job("j").bytes;
    [bytes.local_read, bytes.local_written, bytes.shuffle].map(|bytes| bytes.0 as f64 / Bytes::mib(1).0 as f64)
}

/// MiB that one reduce reads and writes, given its segments.
fn reduce_mib(segments: u32, mib_each: u32, flags: &str) -> [f64; 2] {
    let job = format!("job.maps={segments} job.shuffle={}MiB", segments * mib_each);
    let [read, written, spilled] = local_mib(&format!("{REDUCE_SIDE} {job} {flags}"));
    [read, written - spilled]
}

#[test]
fn a_lone_spill_is_only_renamed() {
    assert_eq!(local_mib(&format!("{MAP_SIDE} {SPILLS_OF_4_MIB} job.shuffle=4MiB")), [0.0, 4.0, 4.0]);
}

#[test]
fn spills_are_merged_in_hadoops_passes() {
    for (spills, again) in [(2, 0), (10, 0), (11, 2), (19, 10), (20, 12), (40, 34), (100, 100), (101, 103)] {
        let (all, again) = (f64::from(spills * 4), f64::from(again * 4));
        let flags = format!("{MAP_SIDE} {SPILLS_OF_4_MIB} job.shuffle={all}MiB");
        assert_eq!(local_mib(&flags), [all + again, all + again + all, all], "{spills} spills");
    }
}

#[test]
fn a_spill_starts_where_each_release_starts_it() {
    // Hadoop 1: 262,144 records or 76 MiB. Later: 80 MiB of records and their 16 bytes each.
    for (version, record, full) in [(1, 100, 26_214_400), (1, 1000, 76 << 20), (2, 48, 60 << 20), (3, 112, 70 << 20)] {
        let flags = format!("{MAP_SIDE} hadoop.version={version} job.record_size={record}");
        let read = |bytes: u64| run_job(&format!("{flags} job.shuffle={bytes}")).job("j").bytes.local_read.0;
        assert_eq!([read(full), read(full + record)], [0, full + record], "{flags}");
    }
}

#[test]
fn the_combiner_shrinks_each_spill_and_runs_again_from_three_spills() {
    let flags = format!("{MAP_SIDE} {SPILLS_OF_4_MIB} job.combine=0.5 job.recombine=0.25");
    assert_eq!(local_mib(&format!("{flags} job.shuffle=8MiB")), [4.0, 4.0 + 4.0, 4.0]);
    assert_eq!(local_mib(&format!("{flags} job.shuffle=12MiB")), [6.0, 6.0 + 1.5, 1.5]);
    // The pass over two of eleven spills does not combine.
    assert_eq!(local_mib(&format!("{flags} job.shuffle=44MiB")), [22.0 + 4.0, 22.0 + 4.0 + 5.5, 5.5]);
}

#[test]
fn smaller_spills_keep_more_of_their_keys() {
    // By Heaps' law a quarter of the output has half of the keys, so four spills hold twice the final 2 MiB.
    let flags = format!("{MAP_SIDE} {SPILLS_OF_4_MIB} job.shuffle=16MiB job.combine=0.125 job.combine_exponent=0.5");
    assert_eq!(local_mib(&flags), [4.0, 4.0 + 2.0, 2.0]);
    assert_eq!(local_mib(&format!("{flags} mapreduce.map.combine.minspills=5")), [4.0, 4.0 + 4.0, 4.0]);
    assert_eq!(local_mib(&format!("{flags} mapreduce.task.io.sort.mb=40")), [0.0, 2.0, 2.0]);
    // A spill never grows.
    assert_eq!(local_mib(&format!("{flags} job.combine=0.5 job.combine_exponent=0")), [16.0, 16.0 + 8.0, 8.0]);
}

#[test]
fn a_records_lengths_take_no_room_in_the_sort_buffer() {
    // Records of 16 bytes and their metadata fill 8 MiB with 4, and are 4.5 MiB with two bytes each of lengths.
    let flags = format!("{MAP_SIDE} {SPILLS_OF_4_MIB} job.record_size=18B job.shuffle=4.5MiB");
    assert_eq!(local_mib(&format!("{flags} job.record_framing=2B")), [0.0, 4.5, 4.5]);
    assert_eq!(local_mib(&flags), [4.5, 9.0, 4.5]);
}

#[test]
fn compression_shrinks_the_spills_but_not_their_number() {
    let flags = format!("{MAP_SIDE} {SPILLS_OF_4_MIB} job.shuffle=44MiB mapreduce.map.output.compress=true");
    assert_eq!(local_mib(&format!("{flags} job.compression=0.25")), [11.0 + 2.0, 11.0 + 2.0 + 11.0, 11.0]);
    assert_eq!(local_mib(&format!("{flags} job.compression=0.25 job.combine=0.5")), [6.5, 12.0, 5.5]);
}

#[test]
fn a_map_only_job_touches_no_local_file() {
    assert_eq!(local_mib("cluster.nodes=4 job.input=1GiB job.output=1GiB"), [0.0; 3]);
}

#[test]
fn even_a_tiny_reduce_input_goes_to_disk_once_unless_it_may_stay() {
    for version in ["hadoop.version=1", "hadoop.version=3"] {
        assert_eq!(reduce_mib(4, 1, version), [4.0; 2]);
        assert_eq!(reduce_mib(4, 1, &format!("{version} mapreduce.reduce.input.buffer.percent=0.1")), [0.0; 2]);
    }
}

#[test]
fn what_may_stay_is_a_share_of_the_heap_in_hadoop_1_and_of_the_buffer_later() {
    let flags = "mapreduce.reduce.input.buffer.percent=0.25";
    assert_eq!(reduce_mib(12, 5, &format!("{flags} hadoop.version=1")), [60.0 - 50.0; 2]);
    assert_eq!(reduce_mib(12, 5, &format!("{flags} hadoop.version=3")), [60.0 - 35.0; 2]);
}

#[test]
fn large_segments_go_straight_to_disk_and_are_merged_at_every_19_files() {
    // Ten are merged at the 19th, 28th and 37th. Of the 13 files left, the last merge takes four first.
    for flags in ["hadoop.version=1", "hadoop.version=3", "network.gather=on"] {
        assert_eq!(reduce_mib(40, 36, flags), [(40.0 + 30.0 + 4.0) * 36.0; 2], "{flags}");
    }
    // The cut is by the size in memory.
    let compressed = "mapreduce.map.output.compress=true job.compression=0.5";
    assert_eq!(reduce_mib(40, 36, compressed), [(40.0 + 30.0 + 4.0) * 18.0; 2]);
}

#[test]
fn small_segments_are_merged_in_memory_first() {
    // Ten segments pass 92.4 MiB, so there are 18 or 19 files of 100 MiB.
    for flags in ["hadoop.version=1", "hadoop.version=3", "network.gather=on"] {
        assert_eq!(reduce_mib(190, 10, flags), [1900.0 + 1000.0; 2], "{flags}");
        assert_eq!(reduce_mib(180, 10, flags), [1800.0 + 900.0; 2], "{flags}");
    }
}

#[test]
fn what_is_left_in_memory_joins_the_first_pass_when_there_are_many_files() {
    // Twelve files of 100 MiB and 50 in memory: the first pass takes three files and the 50.
    assert_eq!(reduce_mib(125, 10, "hadoop.version=3"), [1200.0 + 350.0; 2]);
}

#[test]
fn only_hadoop_1_merges_at_a_number_of_segments() {
    assert_eq!(reduce_mib(38, 1, "mapred.inmem.merge.threshold=2 hadoop.version=1"), [38.0 + 20.0; 2]);
    assert_eq!(reduce_mib(38, 1, "mapred.inmem.merge.threshold=2 hadoop.version=2"), [38.0; 2]);
}
