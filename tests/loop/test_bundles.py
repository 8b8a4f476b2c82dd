def test_bundled_jobs_keep_their_own_results_runtimes_and_retries(either):
    (either.folder / "factor").write_text("3")
    either.write("""
        command: LOG; echo y = $(({{ x }} * $(cat factor))); rm factor; test {{ x }} != 77
        inputs: [factor]
        results: {patterns: {y: 'y = (.*)'}}
        retries: 1
        bundle: auto
        parameters: {x: {range: [1, 200]}}
    """)
    either.run("submit", status=1)
    rows, runs = either.json("results"), either.runs()
    assert [row["y"] for row in rows] == [None if x == 77 else 3 * x for x in range(1, 201)]
    assert [runs[row["id"]] for row in rows] == [2 if x == 77 else 1 for x in range(1, 201)]
    assert all(row["runtime"] > 0 and row["pool"] for row in rows if row["status"] == "done")
    ((queue_entries,),) = either.stored("SELECT count(DISTINCT unit) FROM attempts")
    assert queue_entries < 100
    assert len(list(either.study.glob("inputs/*/*"))) == 1
