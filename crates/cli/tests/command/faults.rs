//! A hostile environment: few descriptors, little memory, slow pipes, closed outputs, signals.

#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};
use std::time::Duration;

use abreast::Algorithm::{Md5, Sha256};
use abreast_testkit::bytes;

use crate::{ABC_SHA256, BINARY, Folder, line, wait_for};

pub const PATIENCE: Duration = Duration::from_secs(60);

/// A tree `t` in which every tenth file needs several reads, and its list.
fn tree(count: u64) -> (Folder, String) {
    let folder = Folder::new();
    let lines = (0..count).map(|index| {
        let (name, content) = (
            format!("t/{:03}/{index:05}", index / 20),
            bytes(index, if index % 10 == 0 { 150_000 } else { 50 }),
        );
        folder.write(&name, &content);
        line(Md5, content, &name)
    });
    let list = lines.collect();
    (folder, list)
}

pub fn spawn(folder: &Folder, args: &str) -> Child {
    folder
        .command(BINARY)
        .args(args.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// A number from a file in the child's folder of `/proc`.
pub fn figure(child: &Child, file: &str, label: &str) -> u64 {
    let text = fs::read_to_string(format!("/proc/{}/{file}", child.id())).unwrap();
    text.lines()
        .find_map(|line| line.strip_prefix(label))
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
fn few_descriptors_threads_or_bytes() {
    let (folder, list) = tree(2500);
    folder.write("list", &list);
    // The last takes six of its twelve descriptors away.
    for limit in ["ulimit -n 24", "ulimit -v 92160", "exec 3<t 4<t 5<t 6<t 7<t 8<t; ulimit -n 12"] {
        for threads in ["-j1", "-j4", "-j256", "--sequential"] {
            assert!(
                folder.shell(&format!("{limit}; \"$0\" -a md5 {threads} -r t")).ok() == list,
                "{limit}, {threads}"
            );
            folder.shell(&format!("{limit}; \"$0\" {threads} -c --quiet list")).ok();
        }
    }
}

/// Which way these take depends on the disk. Half of the large files are cached up to their middle.
#[test]
fn cold_files_of_all_sizes() {
    let (folder, mut list) = tree(200);
    for index in 0..40 {
        let (name, content) =
            (format!("t/large/{index:02}"), bytes(index, 900_000 + 9973 * index as usize));
        folder.write(&name, &content);
        list += &line(Md5, content, &name);
    }
    let evict = "for file in t/large/* t/00[05]/*; do
            dd of=$file oflag=nocache conv=notrunc,fdatasync count=0 status=none
        done; head -c 450000 t/large/[23]* >/dev/null";
    for setting in ["\"$0\"", "\"$0\" -j1", "\"$0\" --sequential", "ulimit -n 24; \"$0\""] {
        assert!(folder.shell(&format!("{evict}; {setting} -a md5 -r t")).ok() == list, "{setting}");
    }
}

/// The limit on processes does not bind root, so root runs this as nobody.
#[test]
fn no_thread_can_be_created() {
    let (folder, list) = tree(200);
    let script =
        "cp \"$0\" abreast; chmod -R a+rX .; [ $(id -u) = 0 ] && as='setpriv --reuid=65534'
        $as prlimit --nproc=1 ./abreast -a md5 -j8 -r t - <t/000/00000";
    assert!(folder.shell(script).ok() == list + &line(Md5, bytes(0, 150_000), "-"));
}

#[test]
fn finished_lines_are_out_before_a_slow_fifo() {
    let folder = Folder::with(&["a", "b"]);
    folder.shell("mkfifo slow").ok();
    for threads in ["-j1", "-j4"] {
        let mut child = spawn(&folder, &format!("{threads} a slow b"));
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.next().unwrap(), format!("{ABC_SHA256}  a"));
        let mut fifo = File::create(folder.path("slow")).unwrap();
        fifo.write_all(b"ab").unwrap();
        std::thread::sleep(Duration::from_millis(50));
        fifo.write_all(b"c").unwrap();
        drop(fifo);
        assert_eq!(
            lines.collect::<Vec<_>>(),
            ["slow", "b"].map(|name| format!("{ABC_SHA256}  {name}"))
        );
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn results_are_out_before_the_next_line_of_a_piped_list() {
    let folder = Folder::with(&["file"]);
    let entry = format!("{ABC_SHA256}  file");
    for (args, input, output) in [
        ("-j1 -c", &*entry, "file: OK"),
        ("-j4 -c", &entry, "file: OK"),
        ("-j1 --files-from -", "file", &entry),
    ] {
        let mut child = spawn(&folder, args);
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        for _ in 0..3 {
            child.stdin.as_ref().unwrap().write_all(format!("{input}\n").as_bytes()).unwrap();
            assert_eq!(lines.next().unwrap().unwrap(), output);
        }
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn closed_and_full_streams() {
    let folder = Folder::with(&["a"]);
    folder.shell("\"$0\" a >&-").fails("write error: Bad file descriptor");
    folder.shell("\"$0\" a >/dev/full").fails("write error: No space left on device");
    folder.shell("\"$0\" a | \"$0\" -c >/dev/full").fails("write error");
    assert_eq!(folder.shell("\"$0\" <&-").fails("-: Bad file descriptor"), "");
    folder.shell("\"$0\" /dev/fd/3 3<&-").fails("No such file");

    let mut child = spawn(&folder, "-");
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.signal(), &output.stderr[..]), (Some(libc::SIGPIPE), &b""[..]));
}

#[test]
fn an_interrupt_ends_it_and_spares_the_old_list() {
    let folder = Folder::new();
    folder.write("list", line(Md5, "abc", "old"));
    let mut command = folder.command(BINARY);
    // A shell ignores SIGINT in the jobs that it starts in the background, and children inherit that.
    // SAFETY: `signal` is async-signal-safe, so it may be called between `fork` and `exec`.
    #[allow(unsafe_code)]
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        })
    };
    let mut child = command.args(["-o", "list", "/dev/zero"]).spawn().unwrap();
    wait_for(PATIENCE, || figure(&child, "io", "rchar:") > 1 << 20);
    folder.shell(&format!("kill -INT {}", child.id())).ok();
    wait_for(Duration::from_secs(5), || child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGINT));
    assert_eq!(folder.shell("ls -A; cat list").ok(), format!("list\n{}", line(Md5, "abc", "old")));
}

/// The reader starts late, so that the writers fill the pipe and have to take turns.
#[test]
fn runs_that_share_a_pipe_do_not_tear_each_others_lines() {
    let folder = Folder::new();
    tiny_files(&folder, "t", 3000);
    for (flag, end) in [("", '\n'), ("-z", '\0')] {
        let script = format!(
            "(for run in 1 2 3 4; do \"$0\" {flag} -r t & done; wait) | (sleep 0.3; dd bs=1000 status=none)"
        );
        let (together, alone) =
            (folder.shell(&script).ok(), folder.run(&format!("{flag} -r t")).ok().repeat(4));
        let [mut together, mut alone] =
            [&together, &alone].map(|text| text.split(end).collect::<Vec<_>>());
        together.sort_unstable();
        alone.sort_unstable();
        assert!(together == alone);
    }
}

/// Runs the command with standard input as its last file, and returns its peak memory in KiB and
/// its CPU time in ticks at the moment that it has printed `lines` lines and waits for that input.
fn cost(folder: &Folder, args: &str, lines: usize) -> (u64, u64) {
    let mut child = spawn(folder, &format!("{args} -"));
    let mut output = BufReader::new(child.stdout.take().unwrap());
    assert_eq!((&mut output).lines().take(lines).count(), lines);
    let stat = fs::read_to_string(format!("/proc/{}/stat", child.id())).unwrap();
    let ticks = stat.split(' ').skip(13).take(2).map(|field| field.parse::<u64>().unwrap()).sum();
    let peak = figure(&child, "status", "VmHWM:");
    child.kill().unwrap();
    child.wait().unwrap();
    (peak, ticks)
}

fn tiny_files(folder: &Folder, name: &str, count: usize) {
    fs::create_dir(folder.path(name)).unwrap();
    (0..count)
        .for_each(|index| drop(File::create(folder.path(format!("{name}/{index}"))).unwrap()));
}

#[test]
fn a_huge_file_ahead_of_many_tiny_ones() {
    let folder = Folder::new();
    File::create(folder.path("huge")).unwrap().set_len(1 << 30).unwrap();
    tiny_files(&folder, "t", 50_000);
    let (peak, _) = cost(&folder, "-j2 -r huge t t t t t t", 300_001);
    assert!(peak < 70 << 10, "{peak} KiB");
}

/// CPU time, with a factor of three to spare: quadratic work would show as a hundred times.
#[test]
fn ten_times_the_entries_take_about_ten_times_as_long() {
    let folder = Folder::new();
    let ticks = [8_000, 80_000].map(|count| {
        tiny_files(&folder, &format!("t{count}"), count);
        folder.write(
            "list",
            (0..count)
                .map(|index| line(Sha256, "", &format!("t{count}/{index}")))
                .collect::<String>(),
        );
        [cost(&folder, &format!("-r t{count}"), count).1, cost(&folder, "-c list", count).1]
    });
    assert!((0..2).all(|mode| ticks[1][mode] < 30 * (ticks[0][mode] + 2)), "{ticks:?}");
}
