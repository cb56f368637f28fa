CREATE TABLE `documents` (
	`id` text PRIMARY KEY NOT NULL,
	`title` text NOT NULL,
	`characters` integer NOT NULL,
	`hash` text NOT NULL,
	`createdAt` integer NOT NULL
);
--> statement-breakpoint
ALTER TABLE `evaluations` ADD `sharedDetail` text;--> statement-breakpoint
ALTER TABLE `evaluations` ADD `owner` text;--> statement-breakpoint
-- What a link showed before `share` became `none` was not kept, so it is taken to be a summary.
-- `key` is whoever extended it last, so the owner is the key that paid for its first call, if it has made one.
-- A new revision has each stored report page rendered again, with account ids redacted.
UPDATE `evaluations` SET
	`sharedDetail` = CASE `share` WHEN 'full' THEN 'full' ELSE 'summary' END,
	`owner` = CASE WHEN EXISTS (SELECT 1 FROM `calls` WHERE `calls`.`evaluation` = `evaluations`.`id`)
		THEN (SELECT `calls`.`key` FROM `calls` WHERE `calls`.`evaluation` = `evaluations`.`id` ORDER BY `calls`.`id` LIMIT 1)
		ELSE `key` END,
	`revision` = `revision` + 1;
