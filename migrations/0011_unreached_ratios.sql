-- An unreached benchmark is proved to be unchanged. Its figure rests on a few calls, whose noise would add up along a chain.
create or replace function record_ratios(job bigint) returns void language sql as $$
    insert into ratios
    select h.id, s.id,
        case when v.unreached then 1
             when v.speedup between 1e-100 and 1e100 then power(v.speedup, case s.better when 'lower' then -1 else 1 end)
             else head.median / base.median end,
        case when v.unreached is not true and v.low > 0 and v.high >= v.low then (ln(v.high) - ln(v.low)) / 2 else 0 end,
        case when head.gated or s.metric = 'time' or v.status is not null
             then coalesce(v.status in ('regression', 'improvement'), false) end
    from placed_runs h join runs b on b.job_id = h.job_id and b.side = 'base'
    join samples head on head.run_id = h.id join series s on s.id = head.series_id
    join samples base on base.run_id = b.id and base.series_id = s.id
    left join (
        select verdict ->> 'name' as name, verdict ->> 'metric' as metric, verdict ->> 'status' as status,
            (verdict ->> 'speedup')::float8 as speedup, (verdict ->> 'unreached')::boolean as unreached,
            (verdict #>> '{interval,0}')::float8 as low, (verdict #>> '{interval,1}')::float8 as high
        from verdicts where job_id = job) v on (v.name, v.metric) = (s.benchmark, s.metric)
    where h.job_id = job and h.side = 'head' and h.pull_request is null
        and head.median between 1e-100 and 1e100 and base.median between 1e-100 and 1e100
    on conflict do nothing
$$;
