CREATE TABLE `assignments` (
	`episode` text NOT NULL,
	`trial` text NOT NULL,
	`arm` text NOT NULL,
	`share` real NOT NULL,
	`period` integer NOT NULL,
	`draw` text NOT NULL,
	`isStart` integer NOT NULL,
	`passed` integer,
	`fellBack` integer DEFAULT false NOT NULL,
	`drawPassed` integer,
	`drawFellBack` integer DEFAULT false NOT NULL,
	PRIMARY KEY(`episode`, `trial`)
);
--> statement-breakpoint
CREATE INDEX `assignments_draw` ON `assignments` (`draw`) WHERE draw <> episode;--> statement-breakpoint
CREATE TABLE `console_tokens` (
	`hash` text PRIMARY KEY NOT NULL,
	`kind` text NOT NULL,
	`key` text,
	`expiresAt` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `console_tokens_key` ON `console_tokens` (`key`,`kind`,`expiresAt`);--> statement-breakpoint
CREATE TABLE `live_episodes` (
	`number` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`key` text NOT NULL,
	`name` text,
	`model` text NOT NULL,
	`models` text DEFAULT '{}' NOT NULL,
	`turns` integer DEFAULT 0 NOT NULL,
	`cost` integer DEFAULT 0 NOT NULL,
	`unknownCalls` integer DEFAULT 0 NOT NULL,
	`unmeasuredCalls` integer DEFAULT 0 NOT NULL,
	`latencyMs` integer DEFAULT 0 NOT NULL,
	`passed` integer,
	`reason` text,
	`startedAt` integer NOT NULL,
	`lastCallAt` integer NOT NULL,
	`gradedAt` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `live_episodes_id_unique` ON `live_episodes` (`id`);--> statement-breakpoint
CREATE INDEX `live_episodes_name` ON `live_episodes` (`name`) WHERE name is not null;--> statement-breakpoint
CREATE TABLE `trial_totals` (
	`trial` text NOT NULL,
	`period` integer NOT NULL,
	`share` real NOT NULL,
	`arm` text NOT NULL,
	`episodes` integer DEFAULT 0 NOT NULL,
	`graded` integer DEFAULT 0 NOT NULL,
	`passed` integer DEFAULT 0 NOT NULL,
	`errors` integer DEFAULT 0 NOT NULL,
	`unmeasured` integer DEFAULT 0 NOT NULL,
	`starts` integer DEFAULT 0 NOT NULL,
	`measuredStarts` integer DEFAULT 0 NOT NULL,
	`cost` integer DEFAULT 0 NOT NULL,
	`costSquares` real DEFAULT 0 NOT NULL,
	`draws` integer DEFAULT 0 NOT NULL,
	`drawsGraded` integer DEFAULT 0 NOT NULL,
	`drawsPassed` integer DEFAULT 0 NOT NULL,
	PRIMARY KEY(`trial`, `period`, `share`, `arm`)
);
--> statement-breakpoint
CREATE TABLE `trials` (
	`id` text PRIMARY KEY NOT NULL,
	`model` text NOT NULL,
	`control` text NOT NULL,
	`candidate` text NOT NULL,
	`within` real NOT NULL,
	`pins` text NOT NULL,
	`token` text,
	`createdAt` integer NOT NULL,
	`worseAt` integer,
	`recalledAt` integer,
	`endedAt` integer,
	`changed` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `trials_token_unique` ON `trials` (`token`);--> statement-breakpoint
CREATE UNIQUE INDEX `trials_open` ON `trials` (`model`) WHERE endedAt is null;--> statement-breakpoint
ALTER TABLE `evaluations` ADD `language` text DEFAULT 'en' NOT NULL;--> statement-breakpoint
ALTER TABLE `keys` ADD `maxEpisodeCost` integer;--> statement-breakpoint
ALTER TABLE `keys` ADD `record` integer DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE `keys` ADD `recordDays` integer;--> statement-breakpoint
CREATE INDEX `calls_episode` ON `calls` (`episode`,`id`) WHERE episode is not null and evaluation is null;--> statement-breakpoint
CREATE TRIGGER `live_call_inserted` AFTER INSERT ON `calls` WHEN new.`evaluation` IS NULL BEGIN
	UPDATE `live_episodes` SET
		`cost` = `cost` + coalesce(new.`cost`, 0), `unknownCalls` = `unknownCalls` + (new.`cost` IS NULL), `latencyMs` = `latencyMs` + new.`latencyMs`,
		`unmeasuredCalls` = `unmeasuredCalls` + (new.`cost` IS NULL OR (new.`costSource` IS 'estimate' AND new.`status` <> 'ok')),
		`turns` = `turns` + (NOT EXISTS (SELECT 1 FROM `calls` WHERE `request` = new.`request` AND `id` <> new.`id`)),
		`models` = json_patch(`models`, json_object(new.`model`, 1)), `lastCallAt` = max(`lastCallAt`, new.`createdAt`)
	WHERE `id` = coalesce(new.`episode`, new.`request`);
END;--> statement-breakpoint
CREATE TRIGGER `live_call_deleted` AFTER DELETE ON `calls` WHEN old.`evaluation` IS NULL BEGIN
	UPDATE `live_episodes` SET
		`cost` = `cost` - coalesce(old.`cost`, 0), `unknownCalls` = `unknownCalls` - (old.`cost` IS NULL), `latencyMs` = `latencyMs` - old.`latencyMs`,
		`unmeasuredCalls` = `unmeasuredCalls` - (old.`cost` IS NULL OR (old.`costSource` IS 'estimate' AND old.`status` <> 'ok')),
		`turns` = `turns` - (NOT EXISTS (SELECT 1 FROM `calls` WHERE `request` = old.`request` AND `id` <> old.`id`))
	WHERE `id` = coalesce(old.`episode`, old.`request`);
END;--> statement-breakpoint
-- A trial's costs leave out an episode that has an unmeasured call.
CREATE TRIGGER `live_episode_charged` AFTER UPDATE OF `cost`, `unmeasuredCalls` ON `live_episodes` BEGIN
	UPDATE `trial_totals` SET
		`cost` = `cost` + iif(new.`unmeasuredCalls`, 0, new.`cost`) - iif(old.`unmeasuredCalls`, 0, old.`cost`),
		`costSquares` = `costSquares` + iif(new.`unmeasuredCalls`, 0, 1.0 * new.`cost` * new.`cost`) - iif(old.`unmeasuredCalls`, 0, 1.0 * old.`cost` * old.`cost`),
		`unmeasured` = `unmeasured` + (new.`unmeasuredCalls` > 0) - (old.`unmeasuredCalls` > 0),
		`measuredStarts` = `measuredStarts` + `own`.`isStart` * ((new.`unmeasuredCalls` = 0) - (old.`unmeasuredCalls` = 0))
	FROM `assignments` AS `own`
	WHERE `own`.`episode` = new.`id` AND `trial_totals`.`trial` = `own`.`trial` AND `trial_totals`.`period` = `own`.`period`
		AND `trial_totals`.`share` = `own`.`share` AND `trial_totals`.`arm` = `own`.`arm`;
END;--> statement-breakpoint
CREATE TRIGGER `assignment_inserted` AFTER INSERT ON `assignments` BEGIN
	INSERT INTO `trial_totals` (`trial`, `period`, `share`, `arm`, `episodes`, `draws`, `starts`, `measuredStarts`, `unmeasured`, `cost`, `costSquares`)
	SELECT new.`trial`, new.`period`, new.`share`, new.`arm`, 1, new.`draw` = new.`episode`, new.`isStart`, new.`isStart` AND `unmeasuredCalls` = 0,
		`unmeasuredCalls` > 0, iif(`unmeasuredCalls`, 0, `cost`), iif(`unmeasuredCalls`, 0, 1.0 * `cost` * `cost`)
	FROM `live_episodes` WHERE `id` = new.`episode`
	ON CONFLICT DO UPDATE SET
		`episodes` = `episodes` + 1, `draws` = `draws` + excluded.`draws`, `starts` = `starts` + excluded.`starts`,
		`measuredStarts` = `measuredStarts` + excluded.`measuredStarts`, `unmeasured` = `unmeasured` + excluded.`unmeasured`,
		`cost` = `cost` + excluded.`cost`, `costSquares` = `costSquares` + excluded.`costSquares`;
END;--> statement-breakpoint
-- An episode in which the candidate fell back is graded, as a failure, whatever its outcome.
CREATE TRIGGER `assignment_updated` AFTER UPDATE ON `assignments` BEGIN
	UPDATE `trial_totals` SET
		`errors` = `errors` + new.`fellBack` - old.`fellBack`,
		`graded` = `graded` + (new.`fellBack` OR new.`passed` IS NOT NULL) - (old.`fellBack` OR old.`passed` IS NOT NULL),
		`passed` = `passed` + (NOT new.`fellBack` AND new.`passed` IS 1) - (NOT old.`fellBack` AND old.`passed` IS 1),
		`drawsGraded` = `drawsGraded` + (new.`drawFellBack` OR new.`drawPassed` IS NOT NULL) - (old.`drawFellBack` OR old.`drawPassed` IS NOT NULL),
		`drawsPassed` = `drawsPassed` + (NOT new.`drawFellBack` AND new.`drawPassed` IS 1) - (NOT old.`drawFellBack` AND old.`drawPassed` IS 1)
	WHERE `trial` = new.`trial` AND `period` = new.`period` AND `share` = new.`share` AND `arm` = new.`arm`;
END;
