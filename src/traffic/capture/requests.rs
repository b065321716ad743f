//! Reads who asks for data from the request that opens a transfer, where the capture kept enough of it.
//!
//! Polling the sockets misses connections that last a few milliseconds, as most fetches do. A request is never missed,
//! but it cannot be read where the cluster encrypts its traffic.

use std::collections::HashMap;

use memchr::memmem;

use super::route::Route;
use super::task_id;

/// Version 28 of the data transfer protocol, which Hadoop 2 and 3 speak, and its operations.
const WRITE_BLOCK: Operation = [0, 28, 80];
const READ_BLOCK: Operation = [0, 28, 81];
const FETCH: &[u8] = b"GET /mapOutput?";
/// In the protocol buffer of a block, its number follows its pool with this tag.
const BLOCK_NUMBER_TAG: u8 = 0x10;
/// A message's first field is its header, whose last is the client's name. A DataNode that copies a block gives none.
const HEADER_TAG: u8 = 0x0a;
const NO_CLIENT: &[u8] = &[0x12, 0];

type Operation = [u8; 3];

pub(super) struct Request {
    /// A task attempt, a reduce task, the name of an HDFS client that is neither, or `re-replication`.
    pub(super) asker: String,
    /// The block that it writes. A DataNode passes the request on down the pipeline.
    pub(super) block: Option<String>,
}

/// Finds the requests among one file's segments.
#[derive(Default)]
pub(super) struct Requests {
    /// Hadoop sends an operation on its own if its message overflows a buffer of 512 bytes, as that of a write to three
    /// DataNodes does. The message is then the next segment.
    begun: HashMap<Route, Operation>,
}

impl Requests {
    /// `payload` is as much of a TCP segment's as was captured.
    #[inline]
    pub(super) fn read(&mut self, route: Route, payload: &[u8]) -> Option<Request> {
        let (operation, message) = match payload.split_first_chunk()? {
            (operation @ &(READ_BLOCK | WRITE_BLOCK), message) => (*operation, message),
            _ if payload.starts_with(FETCH) => {
                return Some(Request { asker: reduce(&payload[FETCH.len()..])?, block: None });
            }
            _ if self.begun.is_empty() => return None,
            _ => (self.begun.remove(&route)?, payload),
        };
        if message.is_empty() {
            self.begun.insert(route, operation);
        }
        if operation == WRITE_BLOCK && header(message).is_some_and(|header| header.ends_with(NO_CLIENT)) {
            return Some(Request { asker: "re-replication".into(), block: None });
        }
        let block = if operation == WRITE_BLOCK { Some(block(message)?) } else { None };
        Some(Request { asker: client(message)?, block })
    }
}

/// The bytes of the number that `bytes` start with, seven bits in each from the lowest, and what follows it.
fn varint(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    Some(bytes.split_at(bytes.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1))
}

/// The header of a message that starts with its length, if that much is whole.
fn header(message: &[u8]) -> Option<&[u8]> {
    let (length, rest) = varint(varint(message)?.1.strip_prefix(&[HEADER_TAG])?)?;
    rest.get(..length.iter().rev().fold(0, |high: usize, byte| high << 7 | usize::from(byte & 0x7f)))
}

/// The first string of a protocol buffer that has this `start`, if it is whole, and what follows it.
fn string<'a>(message: &'a [u8], start: &str) -> Option<(&'a str, &'a [u8])> {
    let place = memmem::find(message, start.as_bytes())?;
    let (text, rest) = message[place..].split_at_checked(message[place.checked_sub(1)?].into())?;
    Some((str::from_utf8(text).ok().filter(|text| text.starts_with(start) && is_name(text))?, rest))
}

fn is_name(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte))
}

fn client(message: &[u8]) -> Option<String> {
    let (name, _) = string(message, "DFSClient_")?;
    Some(task_id::attempt_in(name).unwrap_or(name).into())
}

fn block(message: &[u8]) -> Option<String> {
    let (pool, rest) = string(message, "BP-")?;
    let (number, _) = varint(rest.strip_prefix(&[BLOCK_NUMBER_TAG])?)?;
    Some(format!("{pool}:{number:?}"))
}

/// The reduce in `job=job_1700000000000_0007&reduce=3&map=`. Older releases name it last.
fn reduce(query: &[u8]) -> Option<String> {
    let fields = query.split_inclusive(|byte| b"& ".contains(byte)).filter_map(|field| str::from_utf8(field).ok());
    let value = |key| fields.clone().find_map(|field| field.strip_prefix(key)?.strip_suffix(['&', ' ']));
    let (job, number) = (value("job=job_").filter(|job| is_name(job))?, value("reduce=")?.parse::<u32>().ok()?);
    Some(format!("task_{job}_r_{number:06}"))
}
