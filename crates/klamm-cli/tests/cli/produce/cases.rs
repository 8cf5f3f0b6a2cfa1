//! kcat's rules for plain input. The tests on real Kafka hold kcat itself to the same table.

/// Prints a record as `CASES` has it.
pub(crate) const FORMAT: &str = "%K[%k]%S[%s]%h|";

/// Flags, stdin, and the records.
pub(crate) const CASES: &[(&str, &str, &str)] = &[
    ("", "a\n\nb\r\n\r\n c", "-1[]1[a]|-1[]2[b\r]|-1[]1[\r]|-1[]2[ c]|"),
    ("", "\u{feff}\0\n", "-1[]4[\u{feff}\0]|"),
    ("-D ;;", "a;;b;;;c;;;;d;", "-1[]1[a]|-1[]1[b]|-1[]2[;c]|-1[]2[d;]|"),
    ("-D aab", "aaab aab", "-1[]1[a]|-1[]1[ ]|"),
    (r"-D \t", "a\nb\tc\n", "-1[]3[a\nb]|-1[]2[c\n]|"),
    (r"-D \x0d\n -K \x01", "k\x01a\r\nb\n", "1[k]1[a]|-1[]2[b\n]|"),
    (r"-D \q", "aqb\\qc", "-1[]3[aqb]|-1[]1[c]|"),
    ("-K :", "k:v\n:v\nk:\nv\nk:v:w\n", "1[k]1[v]|0[]1[v]|1[k]0[]|-1[]1[v]|1[k]3[v:w]|"),
    ("-K ::", "k:::v\nk:v\n", "1[k]2[:v]|-1[]3[k:v]|"),
    ("-K : -Z", ":v\nk:\n:\n\n", "-1[]1[v]|1[k]-1[]|-1[]-1[]|"),
    ("-K : -k F", "k:v\n:v\nv\n", "1[k]1[v]|0[]1[v]|1[F]1[v]|"),
    ("-K : -k F -Z", ":v\nk:\n", "1[F]1[v]|1[k]-1[]|"),
    ("-Z -k F", "a\n\n", "1[F]1[a]|"),
    ("-c 2", "a\n\nb\nc\n", "-1[]1[a]|-1[]1[b]|"),
    ("-c 0", "a\nb\n", "-1[]1[a]|-1[]1[b]|"),
    (r"-H a=1 -H b -H c= -H a=x=\n", "v\n", r"-1[]1[v]a=1,b=NULL,c=,a=x=\n|"),
];
