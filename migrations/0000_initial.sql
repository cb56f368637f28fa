CREATE TABLE `blobs` (
	`key` text NOT NULL,
	`part` integer NOT NULL,
	`text` text NOT NULL,
	PRIMARY KEY(`key`, `part`)
);
--> statement-breakpoint
CREATE TABLE `calls` (
	`id` text PRIMARY KEY NOT NULL,
	`createdAt` integer NOT NULL,
	`request` text,
	`key` text,
	`evaluation` text,
	`episode` text,
	`job` text,
	`model` text NOT NULL,
	`role` text NOT NULL,
	`path` text NOT NULL,
	`status` text NOT NULL,
	`inputTokens` integer,
	`cachedInputTokens` integer,
	`cacheWriteTokens` integer,
	`outputTokens` integer,
	`reasoningTokens` integer,
	`price` text,
	`cost` integer,
	`costSource` text,
	`latencyMs` integer NOT NULL,
	`repairs` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `calls_request` ON `calls` (`request`,`id`) WHERE request is not null;--> statement-breakpoint
CREATE INDEX `calls_evaluation` ON `calls` (`evaluation`,`id`) WHERE evaluation is not null;--> statement-breakpoint
CREATE INDEX `calls_model` ON `calls` (`model`,`id`);--> statement-breakpoint
CREATE TABLE `episodes` (
	`id` text PRIMARY KEY NOT NULL,
	`evaluation` text,
	`suite` text NOT NULL,
	`model` text NOT NULL,
	`task` text NOT NULL,
	`variant` integer,
	`repetition` integer NOT NULL,
	`status` text NOT NULL,
	`turns` integer NOT NULL,
	`cost` integer,
	`latencyMs` integer NOT NULL,
	`diagnosis` text,
	`tally` text NOT NULL,
	`finishedAt` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `episodes_model` ON `episodes` (`model`,`finishedAt`);--> statement-breakpoint
CREATE TABLE `evaluations` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text,
	`notes` text,
	`share` text NOT NULL,
	`token` text,
	`suite` text NOT NULL,
	`suiteVersion` text NOT NULL,
	`models` text NOT NULL,
	`repetitions` integer NOT NULL,
	`budget` integer,
	`status` text NOT NULL,
	`reason` text,
	`total` integer NOT NULL,
	`finished` integer DEFAULT 0 NOT NULL,
	`errors` integer DEFAULT 0 NOT NULL,
	`revision` integer DEFAULT 1 NOT NULL,
	`key` text,
	`idempotencyHash` text,
	`requestHash` text,
	`createdAt` integer NOT NULL,
	`finishedAt` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `evaluations_token_unique` ON `evaluations` (`token`);--> statement-breakpoint
CREATE UNIQUE INDEX `evaluations_idempotency` ON `evaluations` (`idempotencyHash`);--> statement-breakpoint
CREATE TABLE `jobs` (
	`id` text PRIMARY KEY NOT NULL,
	`kind` text NOT NULL,
	`status` text NOT NULL,
	`progress` text,
	`result` text,
	`error` text,
	`createdAt` integer NOT NULL,
	`finishedAt` integer
);
--> statement-breakpoint
CREATE TABLE `keys` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`hash` text NOT NULL,
	`scopes` text NOT NULL,
	`models` text,
	`budget` integer,
	`requestsPerMinute` integer,
	`createdAt` integer NOT NULL,
	`revokedAt` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `keys_hash_unique` ON `keys` (`hash`);--> statement-breakpoint
CREATE TABLE `models` (
	`id` text PRIMARY KEY NOT NULL,
	`spec` text NOT NULL,
	`sealedKey` text,
	`tokenHash` text,
	`adaptations` text DEFAULT '{}' NOT NULL,
	`policyVersion` integer,
	`trainingJob` text,
	`createdAt` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `policies` (
	`model` text NOT NULL,
	`version` integer NOT NULL,
	`summary` text NOT NULL,
	`createdAt` integer NOT NULL,
	PRIMARY KEY(`model`, `version`)
);
--> statement-breakpoint
CREATE TABLE `suites` (
	`id` text NOT NULL,
	`version` text NOT NULL,
	`kind` text NOT NULL,
	`summary` text NOT NULL,
	`settings` text NOT NULL,
	`sealedKey` text,
	`createdAt` integer NOT NULL,
	`removedAt` integer,
	PRIMARY KEY(`id`, `version`)
);
--> statement-breakpoint
CREATE TABLE `tools` (
	`id` text PRIMARY KEY NOT NULL,
	`spec` text NOT NULL,
	`sealedKey` text,
	`createdAt` integer NOT NULL
);
