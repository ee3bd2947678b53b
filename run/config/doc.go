// Package config turns a run's YAML configuration into the final options of the packages below it.
//
// A configuration is resolved once, in this order, and each step returns a new [Config]:
//
//  1. [Load] reads a file or recipe with its overrides, checks it, and fills in the defaults.
//  2. [Config.Restore], for a run that continues, brings back the defaults that it began with.
//  3. [Config.Choose], if the configuration [Config.IsOpen], decides what follows from the size of the corpus.
//  4. [Config.Options] gives each package its own options.
//
// A key is a tagged field of [Config] with a line in descriptions.go. Checking, defaults, the template of
// `tolk init`, the JSON Schema and the reference table all come from those. Language codes and names are
// always values, never keys, and are kept as typed. A mistake in a key or value is an [*Error].
package config
