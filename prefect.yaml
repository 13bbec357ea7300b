# For a team's Prefect server. docs/team.md has the steps; in short:
#   WEIBO_MOOD_HOME=/shared/workspace prefect deploy --all
name: weibo-mood

# Workers import the installed package, so there is no code to pull.
pull: []

deployments:
  - name: scheduled
    entrypoint: weibo_mood.flows.run.run
    parameters:
      home: "{{ $WEIBO_MOOD_HOME }}"
      train_deployment: train/training
    schedules:
      - cron: "0 3 * * *"
        timezone: Asia/Shanghai
    concurrency_limit: 1
    work_pool:
      name: weibo-mood
      work_queue_name: default

  - name: training
    entrypoint: weibo_mood.flows.train.train
    parameters:
      home: "{{ $WEIBO_MOOD_HOME }}"
    concurrency_limit: 1
    work_pool:
      name: weibo-mood
      work_queue_name: training
