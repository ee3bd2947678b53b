// Package read finds corpus files and reads their sentences.
//
// A path may be a URL or a pattern, may go on through an archive as through a folder, and may name a
// compressed file in any of the [Formats]. Downloads and the members of archives are kept in the cache.
// The files of two patterns are paired by name, never by their order.
//
// [FindFile] and its kin serve a command that is given names. A [Locator] serves a configuration: it
// finds and hashes the files of each [Corpus], whose columns come from one [Source] or several.
//
// A sentence has no line feed and no outer white space. Nothing here filters: a bad row is an error,
// except in [Source.Read], which leaves it to the caller. No message holds the credentials of a URL.
package read
