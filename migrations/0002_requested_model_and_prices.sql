CREATE TABLE `price_list` (
	`id` integer PRIMARY KEY NOT NULL,
	`source` text NOT NULL,
	`attemptedAt` integer NOT NULL,
	`name` text,
	`fetchedAt` integer
);
--> statement-breakpoint
ALTER TABLE `calls` ADD `requestedModel` text;--> statement-breakpoint
ALTER TABLE `calls` ADD `cacheWrite1hTokens` integer;--> statement-breakpoint
ALTER TABLE `calls` ADD `advisors` text;