CREATE TABLE `daily_usage` (
	`day` text NOT NULL,
	`model` text NOT NULL,
	`key` text NOT NULL,
	`evaluation` text NOT NULL,
	`job` text NOT NULL,
	`calls` integer NOT NULL,
	`unknownCalls` integer NOT NULL,
	`cost` integer NOT NULL,
	`inputTokens` integer NOT NULL,
	`cachedInputTokens` integer NOT NULL,
	`outputTokens` integer NOT NULL,
	`reasoningTokens` integer NOT NULL,
	PRIMARY KEY(`day`, `model`, `key`, `evaluation`, `job`)
);
--> statement-breakpoint
CREATE INDEX `daily_usage_key` ON `daily_usage` (`key`,`day`);--> statement-breakpoint
CREATE INDEX `daily_usage_evaluation` ON `daily_usage` (`evaluation`);--> statement-breakpoint
CREATE INDEX `daily_usage_job` ON `daily_usage` (`job`);--> statement-breakpoint
ALTER TABLE `keys` ADD `budgetPeriod` text;--> statement-breakpoint
CREATE INDEX `calls_time` ON `calls` (`createdAt`);--> statement-breakpoint
INSERT INTO `daily_usage`
SELECT date(`createdAt` / 1000, 'unixepoch'), `model`, coalesce(`key`, 'admin'), coalesce(`evaluation`, ''), coalesce(`job`, ''),
	count(*), count(*) - count(`cost`), coalesce(sum(`cost`), 0), coalesce(sum(`inputTokens`), 0), coalesce(sum(`cachedInputTokens`), 0), coalesce(sum(`outputTokens`), 0), coalesce(sum(`reasoningTokens`), 0)
FROM `calls` GROUP BY 1, 2, 3, 4, 5;--> statement-breakpoint
-- The deletion in `insert or replace` fires no trigger, so it is made here. An estimate never replaces a call's real row.
CREATE TRIGGER `calls_replaced` BEFORE INSERT ON `calls` WHEN EXISTS (SELECT 1 FROM `calls` WHERE `id` = new.`id`) BEGIN
	SELECT RAISE(IGNORE) FROM `calls` WHERE `id` = new.`id` AND `status` <> 'lost' AND new.`status` = 'lost';
	DELETE FROM `calls` WHERE `id` = new.`id`;
END;--> statement-breakpoint
CREATE TRIGGER `calls_inserted` AFTER INSERT ON `calls` BEGIN
	INSERT INTO `daily_usage` VALUES (
		date(new.`createdAt` / 1000, 'unixepoch'), new.`model`, coalesce(new.`key`, 'admin'), coalesce(new.`evaluation`, ''), coalesce(new.`job`, ''),
		1, (new.`cost` IS NULL), coalesce(new.`cost`, 0), coalesce(new.`inputTokens`, 0), coalesce(new.`cachedInputTokens`, 0), coalesce(new.`outputTokens`, 0), coalesce(new.`reasoningTokens`, 0)
	) ON CONFLICT DO UPDATE SET
		`calls` = `calls` + excluded.`calls`, `unknownCalls` = `unknownCalls` + excluded.`unknownCalls`, `cost` = `cost` + excluded.`cost`,
		`inputTokens` = `inputTokens` + excluded.`inputTokens`, `cachedInputTokens` = `cachedInputTokens` + excluded.`cachedInputTokens`,
		`outputTokens` = `outputTokens` + excluded.`outputTokens`, `reasoningTokens` = `reasoningTokens` + excluded.`reasoningTokens`;
END;--> statement-breakpoint
CREATE TRIGGER `calls_updated` AFTER UPDATE ON `calls` BEGIN
	INSERT INTO `daily_usage` VALUES (
		date(old.`createdAt` / 1000, 'unixepoch'), old.`model`, coalesce(old.`key`, 'admin'), coalesce(old.`evaluation`, ''), coalesce(old.`job`, ''),
		-1, -(old.`cost` IS NULL), -coalesce(old.`cost`, 0), -coalesce(old.`inputTokens`, 0), -coalesce(old.`cachedInputTokens`, 0), -coalesce(old.`outputTokens`, 0), -coalesce(old.`reasoningTokens`, 0)
	) ON CONFLICT DO UPDATE SET
		`calls` = `calls` + excluded.`calls`, `unknownCalls` = `unknownCalls` + excluded.`unknownCalls`, `cost` = `cost` + excluded.`cost`,
		`inputTokens` = `inputTokens` + excluded.`inputTokens`, `cachedInputTokens` = `cachedInputTokens` + excluded.`cachedInputTokens`,
		`outputTokens` = `outputTokens` + excluded.`outputTokens`, `reasoningTokens` = `reasoningTokens` + excluded.`reasoningTokens`;
	INSERT INTO `daily_usage` VALUES (
		date(new.`createdAt` / 1000, 'unixepoch'), new.`model`, coalesce(new.`key`, 'admin'), coalesce(new.`evaluation`, ''), coalesce(new.`job`, ''),
		1, (new.`cost` IS NULL), coalesce(new.`cost`, 0), coalesce(new.`inputTokens`, 0), coalesce(new.`cachedInputTokens`, 0), coalesce(new.`outputTokens`, 0), coalesce(new.`reasoningTokens`, 0)
	) ON CONFLICT DO UPDATE SET
		`calls` = `calls` + excluded.`calls`, `unknownCalls` = `unknownCalls` + excluded.`unknownCalls`, `cost` = `cost` + excluded.`cost`,
		`inputTokens` = `inputTokens` + excluded.`inputTokens`, `cachedInputTokens` = `cachedInputTokens` + excluded.`cachedInputTokens`,
		`outputTokens` = `outputTokens` + excluded.`outputTokens`, `reasoningTokens` = `reasoningTokens` + excluded.`reasoningTokens`;
END;--> statement-breakpoint
CREATE TRIGGER `calls_deleted` AFTER DELETE ON `calls` BEGIN
	INSERT INTO `daily_usage` VALUES (
		date(old.`createdAt` / 1000, 'unixepoch'), old.`model`, coalesce(old.`key`, 'admin'), coalesce(old.`evaluation`, ''), coalesce(old.`job`, ''),
		-1, -(old.`cost` IS NULL), -coalesce(old.`cost`, 0), -coalesce(old.`inputTokens`, 0), -coalesce(old.`cachedInputTokens`, 0), -coalesce(old.`outputTokens`, 0), -coalesce(old.`reasoningTokens`, 0)
	) ON CONFLICT DO UPDATE SET
		`calls` = `calls` + excluded.`calls`, `unknownCalls` = `unknownCalls` + excluded.`unknownCalls`, `cost` = `cost` + excluded.`cost`,
		`inputTokens` = `inputTokens` + excluded.`inputTokens`, `cachedInputTokens` = `cachedInputTokens` + excluded.`cachedInputTokens`,
		`outputTokens` = `outputTokens` + excluded.`outputTokens`, `reasoningTokens` = `reasoningTokens` + excluded.`reasoningTokens`;
END;
