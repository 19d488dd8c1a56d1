package schemas

// The topics, named without the deployment's prefix.
const (
	// TopicAudit holds audit lines byte for byte, under any key or none.
	TopicAudit = "audit"
	// TopicSubmissions holds Facts as producers state them, keyed by contest.
	TopicSubmissions = "submissions"
	// TopicFacts holds validated Facts, keyed by contest.
	TopicFacts = "facts"
	// TopicJobs holds Jobs, by their Route.
	TopicJobs = "jobs"
	// TopicVerdicts holds Verdicts, by their job's key. It is the cache.
	TopicVerdicts = "verdicts"
	// TopicResults holds Results, keyed by contest.
	TopicResults = "results"
	// TopicDeadLetters holds DeadLetters, with no key.
	TopicDeadLetters = "deadletters"
	// TopicReceipts holds, keyed by contest, the digest of each set of files
	// that was published in full, so that it need not be published again.
	TopicReceipts = "receipts"
	// TopicIdentity holds random names under one key. The first one names this
	// log, so that ClickHouse can tell it from another.
	TopicIdentity = "identity"
	// TopicTokens holds, under one key, the hashes of the API's tokens and what each allows.
	TopicTokens = "tokens"
	// TopicRequests holds what the API remembers of long requests, keyed by route, and the record of organisers' actions.
	TopicRequests = "requests"
)

// Topics lists every topic that a deployment needs.
func Topics() []string {
	return []string{
		TopicAudit, TopicSubmissions, TopicFacts, TopicJobs, TopicVerdicts, TopicResults,
		TopicDeadLetters, TopicReceipts, TopicIdentity, TopicTokens, TopicRequests,
	}
}

// Record headers. All are optional on the audit and submissions topics.
const (
	// HeaderContest files an audit line under a contest other than its round_id.
	HeaderContest = "contest"
	// HeaderSource says where a record was read, as "file:line".
	HeaderSource = "source"
	// HeaderReceived says when an audit line reached us, in Unix milliseconds.
	HeaderReceived = "received"
	// HeaderImported marks a verdict that came in the archive of the contest that it names.
	HeaderImported = "imported"
	// HeaderID repeats the id of a Fact or Result, so that a reader can learn
	// what a topic holds without decoding it.
	HeaderID = "id"
)
