CREATE TABLE `console_tokens` (
	`hash` text PRIMARY KEY NOT NULL,
	`kind` text NOT NULL,
	`key` text,
	`expiresAt` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `console_tokens_key` ON `console_tokens` (`key`,`kind`,`expiresAt`);